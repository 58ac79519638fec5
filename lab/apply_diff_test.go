package lab

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func changesBetween(t *testing.T, old, next Config) string {
	t.Helper()
	old, err := old.resolve()
	require.NoError(t, err)
	next, err = next.resolve()
	require.NoError(t, err)
	return Changes{Settings: diffConfigs(old, next)}.String()
}

func TestDiffIgnoresHowDefaultsAreSpelt(t *testing.T) {
	spelt := Config{Users: []string{"alice", "bob"}, Nodes: []NodeGroup{{Name: "node", Count: 2, CPUs: 4, Partition: "main"}}}
	assert.Equal(t, "no changes", changesBetween(t, Config{}, spelt))
}

func TestDiffNamesEachValueByItsPlace(t *testing.T) {
	old := Config{
		Nodes: []NodeGroup{{Name: "a", Count: 1, Max: 2, PreStart: []string{"echo", "x y"}}, {Name: "b"}},
		Files: map[string]File{"hook": {}},
	}
	next := Config{
		Nodes: []NodeGroup{{Name: "a", Max: 2, Idle: time.Minute, Memory: 8 * GiB, GPUs: GPUs{"": 1}, PreStart: []string{"echo", "x", "y"}, Data: map[string]string{"empty": ""}}},
		Files: map[string]File{"hook": {Executable: true}},
		Conf:  Conf{Slurm: Settings{"KillWait": nil}},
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
