package plan

import (
	"flag"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestPackedNodesShareAnAddressAndHaveAPortEach(t *testing.T) {
	p := planOf(t, config.Config{Nodes: []config.NodeGroup{{Name: "n", Count: 3, Max: 5, PerContainer: 2}, {Name: "own"}}})
	holds := map[string][]string{}
	for _, c := range p.Containers(p.Hosts()...) {
		holds[c.Name] = Names(c.Hosts)
	}
	assert.Equal(t, map[string][]string{
		"accounting": {"accounting"}, "controller": {"controller"}, "login": {"login"},
		"pack.n.1": {"n1", "n2"}, "pack.n.2": {"n3"}, "own1": {"own1"},
	}, holds)
	assert.Regexp(t, `NodeName=n\[1-3\] .* Port=\[10010-10012\]\nNodeName=n\[4-5\] .* Port=\[10013-10014\]\nNodeName=own1 .*own,static\n`, p.slurmConf())
	assert.Contains(t, p.hostsFile(), "10.208.0.16 n1\n10.208.0.16 n2\n10.208.0.17 n3\n10.208.0.17 n4\n10.208.0.18 n5\n10.208.0.15 own1\n")

	// A group that grows keeps its ports, and takes those that are free.
	p.Config.Nodes[0].Count, p.Config.Nodes[0].Max = 6, 6
	require.NoError(t, p.PlaceNodes())
	assert.Regexp(t, `NodeName=n\[1-5\] .* Port=\[10010-10014\]\nNodeName=n6 .* Port=10019\n`, p.slurmConf())
}

func TestTimersFollowTheSize(t *testing.T) {
	for count, want := range map[int][]string{64: {"", "5"}, 1000: {"110", "440"}} {
		settings := planOf(t, config.Config{Nodes: []config.NodeGroup{{Count: count, PerContainer: 250}}}).SlurmSettings()
		assert.Equal(t, want, []string{settings.Get("MessageTimeout"), settings.Get("SlurmdTimeout")})
	}
}

func TestTimersFollowTheVersion(t *testing.T) {
	for version, want := range map[string][]string{
		"22.05.8": {"5", "cred_expire=10"}, "24.11.5": {"39", "cred_expire=10"}, "25.05.8": {"5", "cred_expire=10"}, "25.11.7": {"5", ""},
	} {
		p := planOf(t, config.Config{})
		p.SlurmVersion = version
		settings := p.SlurmSettings()
		assert.Equal(t, want, []string{settings.Get("SlurmdTimeout"), settings.Get("AuthInfo")}, version)
	}
}

func TestJobsArePacedOnlyWhereThreadsCouldRunOut(t *testing.T) {
	for _, each := range []struct {
		cpus, maxThreads int
		paced            bool
	}{{4, 32768, true}, {1, 32768, false}, {4, 4 << 20, false}, {4, 0, false}} {
		p := planOf(t, config.Config{Nodes: []config.NodeGroup{{Count: 1000, PerContainer: 250, CPUs: each.cpus}}})
		p.Kernel = Kernel{CPUs: 2, MaxThreads: each.maxThreads}
		assert.Equal(t, each.paced, strings.Contains(p.SlurmSettings().Get("SchedulerParameters"), "sched_max_job_start=6"), each)
		assert.Equal(t, each.paced, strings.Contains(strings.Join(p.SettingWarnings(), ""), "if some 2076 jobs run at once"), each)
	}
}

func TestFits(t *testing.T) {
	large := func(perContainer int) *Lab {
		return planOf(t, config.Config{Nodes: []config.NodeGroup{{Count: 1000, PerContainer: perContainer}}})
	}
	roomy := platform.Engine{Memory: 16 << 30, StorageDriver: "fuse-overlayfs"}
	require.NoError(t, large(250).Fits(roomy))
	require.NoError(t, large(1000).Fits(platform.Engine{Memory: 16 << 30, StorageDriver: "overlay2"}))
	require.NoError(t, planOf(t, config.Config{}).Fits(platform.Engine{}))
	assert.ErrorContains(t, large(1000).Fits(roomy), "would hold 1000 nodes")
	assert.Regexp(t, `1000 nodes need about 9\d\d\d MiB.* has 2048 MiB`, large(250).Fits(platform.Engine{Memory: 2 << 30}))
	assert.Regexp(t, `need about 22000 threads.* is 20000`, large(250).Fits(platform.Engine{Memory: 16 << 30, MaxThreads: 20000}))
}

var write = flag.Bool("write", false, "write the image's default plan again")

// The image holds the plan of the lab that "docker run" starts. With Slurm's own timers it suits every version.
func TestDefaultPlanHasNotDrifted(t *testing.T) {
	const folder, remedy = "../../../../images/rootfs/usr/lib/slurmlab/default-plan", "run `make compose`"
	p := planOf(t, config.Config{Slurm: "testing", Compact: true, StockTimers: true})
	clear(p.Addresses)
	require.NoError(t, p.Place(netip.MustParsePrefix("127.0.0.0/22")))
	files := p.Files(p.Hosts())
	delete(files, "common/lab.json")
	if *write {
		require.NoError(t, os.RemoveAll(folder))
		for name, file := range files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), file.Content, fs.FileMode(file.Mode())))
		}
	}
	for name, file := range files {
		committed, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err, remedy)
		assert.Equal(t, string(file.Content), string(committed), "%s: %s", name, remedy)
	}
}
