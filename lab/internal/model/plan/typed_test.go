package plan

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestAListIsJoinedUnlessItsKeyRepeats(t *testing.T) {
	text := planOf(t, config.Config{
		Nodes:      []config.NodeGroup{{Conf: config.Settings{"Features": {"a", "b"}}}},
		Partitions: []config.PartitionConfig{{Name: "main", Conf: config.Settings{"AllowAccounts": {"lab", "physics"}, "Nodes": {"x", "y"}}}},
		Conf: config.Conf{Slurm: config.Settings{
			"AccountingStorageEnforce": {"associations", "limits"}, "Prolog": {"/a", "/b"}, "Epilog+": {"/c", "/d"},
		}},
	}).slurmConf()
	for _, want := range []string{
		" Features=a,b\n", " AllowAccounts=lab,physics\n", " Nodes=x,y,", "\nAccountingStorageEnforce=associations,limits\n",
		"\nProlog=/a\nProlog=/b\n", "\nEpilog=/c\nEpilog=/d\n",
	} {
		assert.Contains(t, text, want)
	}
}

func TestRemovingAKeyThatTheLabNeverSetIsWarnedOf(t *testing.T) {
	cfg, err := config.Config{
		NoAccounting: true,
		Nodes:        []config.NodeGroup{{Conf: config.Settings{"Features": nil, "Wieght": nil}}},
		Partitions:   []config.PartitionConfig{{Name: "main", Conf: config.Settings{"Default": nil, "MaxTime": nil}}},
		Conf: config.Conf{
			Slurm: config.Settings{
				"KilWait": nil, "killwait": nil, "MaxJobCount": {"5"},
				// As an import writes them.
				"AccountingStoreFlags": nil, "DefMemPerCPU": nil, "ReturnToService": nil, "SelectTypeParameters": nil,
			},
			Cgroup: config.Settings{"ConstrainDevices": nil, "A": nil}, Gres: config.Settings{"B": nil},
			AcctGather: config.Settings{"C": nil}, Slurmdbd: config.Settings{"LogFile": nil, "D": {}},
		},
	}.Resolve()
	require.NoError(t, err)
	var places []string
	for _, warning := range New(cfg, Choices{TimeScale: 1}).SettingWarnings() {
		place, _, _ := strings.Cut(warning, " removes nothing")
		places = append(places, place)
	}
	assert.Equal(t, []string{
		"conf.slurm.KilWait", "conf.cgroup.A", "conf.gres.B", "conf.acct_gather.C", "conf.slurmdbd.D",
		"nodes.node.conf.Wieght", "partitions.main.conf.MaxTime",
	}, places)
}

func TestSeveralPrologsAreWarnedOfWhereSlurmReadsOne(t *testing.T) {
	p := planOf(t, config.Config{Conf: config.Conf{Slurm: config.Settings{"Prolog": {"/a", "/b"}, "Epilog": {"/c"}}}})
	assert.Empty(t, p.SettingWarnings())
	p.SlurmVersion = "22.05.8"
	assert.Equal(t, []string{"conf.slurm.Prolog has several values, and Slurm 22.05.8 runs only the last"}, p.SettingWarnings())
}

// BenchmarkLargeConfig checks that ten times the input costs about ten times the time, from lab.yaml to the plan's files.
func BenchmarkLargeConfig(b *testing.B) {
	for _, test := range []struct {
		name, frame, item string
		most              int
	}{
		{"users", "users:\n%s", "- u%d\n", 10_000},
		{"keys", "conf: {slurm: {%s}}", "K%d: 1, ", 2000},
		{"options", "conf: {slurm: {SchedulerParameters+: [%s]}}", "o%d, ", 20_000},
		{"features", "nodes: [{features: [%s]}]", "f%d, ", 20_000},
	} {
		b.Run(test.name, func(b *testing.B) {
			cost := func(count int) time.Duration {
				var items strings.Builder
				for i := range count {
					fmt.Fprintf(&items, test.item, i)
				}
				path := filepath.Join(b.TempDir(), "lab.yaml")
				require.NoError(b, os.WriteFile(path, fmt.Appendf(nil, test.frame, &items), 0o644))
				began := time.Now()
				cfg, err := config.Load(path)
				require.NoError(b, err)
				cfg, err = cfg.Resolve()
				require.NoError(b, err)
				p := New(cfg, Choices{TimeScale: 1})
				require.NoError(b, p.Place(netip.MustParsePrefix("10.208.0.0/22")))
				require.Empty(b, p.SettingWarnings())
				require.NotEmpty(b, p.Files(p.Hosts()))
				return time.Since(began)
			}
			var tenths, whole time.Duration
			for b.Loop() {
				for range 10 {
					tenths += cost(test.most / 10)
				}
				whole += cost(test.most)
			}
			ratio := 10 * float64(whole) / float64(tenths)
			b.ReportMetric(ratio, "x-for-10x")
			assert.Less(b, ratio, 30.0)
		})
	}
}

func TestAPartitionWithNoNodesIsWarnedOf(t *testing.T) {
	p := planOf(t, config.Config{
		Nodes: []config.NodeGroup{{Name: "a"}, {Name: "b", Partition: "joined"}},
		Partitions: []config.PartitionConfig{
			{Name: "listed", Groups: []string{"a"}}, {Name: "joined"}, {Name: "debug"},
			{Name: "all", Conf: config.Settings{"nodes": {"ALL"}}},
		},
	})
	require.Len(t, p.SettingWarnings(), 1)
	assert.Contains(t, p.SettingWarnings()[0], "partition debug has no nodes")
	require.NoError(t, p.AddNode(config.NodeGroup{Name: "late", Count: 1, Partition: "debug"}))
	assert.Empty(t, p.SettingWarnings())
}
