package update

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func changesBetween(t *testing.T, old, next config.Config) string {
	t.Helper()
	old, err := old.Resolve()
	require.NoError(t, err)
	next, err = next.Resolve()
	require.NoError(t, err)
	var lines []string
	for _, change := range Diff(old, next) {
		lines = append(lines, change.String())
	}
	return strings.Join(lines, "\n")
}

func TestDiffIgnoresHowDefaultsAreSpelt(t *testing.T) {
	spelt := config.Config{Users: []string{"alice", "bob"}, Nodes: []config.NodeGroup{{Name: "node", Count: 2, CPUs: 4, Partition: "main"}}}
	assert.Empty(t, changesBetween(t, config.Config{}, spelt))
}

func TestDiffNamesEachValueByItsPlace(t *testing.T) {
	old := config.Config{
		Nodes: []config.NodeGroup{{Name: "a", Count: 1, Max: 2, PreStart: []string{"echo", "x y"}}, {Name: "b"}},
		Files: map[string]config.File{"hook": {}},
	}
	next := config.Config{
		Nodes: []config.NodeGroup{{Name: "a", Max: 2, Idle: time.Minute, Memory: 8 * config.GiB, GPUs: config.GPUs{"": 1}, PreStart: []string{"echo", "x", "y"}, Data: map[string]string{"empty": ""}}},
		Files: map[string]config.File{"hook": {Executable: true}},
		Conf:  config.Conf{Slurm: config.Settings{"KillWait": nil}},
	}
	assert.Equal(t, `conf.slurm.KillWait: (not set) -> (removed)
files.hook: 0 bytes, sha256 e3b0c44298fc -> 0 bytes, sha256 e3b0c44298fc, executable
nodes: a b -> a
nodes.a.count: 1 -> (not set)
nodes.a.data.empty: (not set) -> ''
nodes.a.gpus: (not set) -> 1
nodes.a.idle: 5s -> 1m0s
nodes.a.memory: 4G -> 8G
nodes.a.pre_start: echo 'x y' -> echo x y
partitions.main.groups: a b -> a`, changesBetween(t, old, next))
}

func TestDiffSeesEveryMountAndBuildFile(t *testing.T) {
	with := func(text string) config.Config {
		return config.Config{
			HostMounts: []config.HostMount{{Source: "/" + text, Target: "/first"}, {Source: "/same", Target: "/last"}},
			BuildFiles: map[string]config.File{"a.c": {Content: []byte(text)}},
		}
	}
	reasons := FixedSettings(Diff(with("old"), with("new")))
	require.Len(t, reasons, 2)
	assert.Regexp(t, `^build_files.a.c: .* needs a new lab`, reasons[0])
	assert.Equal(t, "host_mounts./first: /old -> /new: that needs a new lab", reasons[1])
}
