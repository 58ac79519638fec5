//go:build full

package tests

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func importedLab(t *testing.T, site string, flags ...string) (*lab.Cluster, context.Context) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "lab")
	slurmlab(t, limited(t), append([]string{"import", site, "--out", out}, flags...)...)
	cfg, err := lab.LoadConfig(filepath.Join(out, "lab.yaml"))
	require.NoError(t, err)
	return newLab(t, cfg)
}

// notFromTheLine are the fields of "scontrol show" that tell of a running node, of its address, or of the lab's sets for added nodes.
var notFromTheLine = strings.Fields(`Arch BootTime CPULoad CPUSpecList FreeMem LastBusyTime NodeAddr NodeHostName NodeSets OS Port Reason
	SlurmdStartTime State Version`)

// shownRecords reads "scontrol --oneliner show" as fields by record.
func shownRecords(output string) map[string]map[string]string {
	records := map[string]map[string]string{}
	for line := range strings.Lines(output) {
		fields := map[string]string{}
		for _, word := range strings.Fields(line) {
			if key, value, isField := strings.Cut(word, "="); isField && !slices.Contains(notFromTheLine, key) {
				fields[key] = value
			}
		}
		// A node that has registered lists its GRES in another order.
		fields["Gres"] = strings.Join(slices.Sorted(strings.SplitSeq(fields["Gres"], ",")), ",")
		records[strings.Fields(line)[0]] = fields
	}
	return records
}

func TestImportedNodesAreAsSlurmReadsThem(t *testing.T) {
	t.Parallel()
	c, ctx := importedLab(t, "testdata/site-nodes")

	// A second controller, on ports of its own in the login container, reads the site's own lines.
	own, err := os.ReadFile("testdata/site-nodes/slurm.conf")
	require.NoError(t, err)
	own = append(own, "SlurmctldHost=login\nSlurmUser=alice\nSlurmctldPort=7817\nSlurmdPort=7818\nMailProg=/bin/true\n"+
		"StateSaveLocation=/tmp/state\nSlurmctldPidFile=/tmp/pid\n"...)
	require.NoError(t, c.Login().WriteFile(ctx, "/tmp/slurm.conf", own, 0o644))
	running, stop := context.WithCancel(ctx)
	second := c.Login().Command(running, "/usr/sbin/slurmctld", "-D", "-f", "/tmp/slurm.conf")
	require.NoError(t, second.Start())
	defer func() { stop(); _ = second.Wait() }()

	for kind, count := range map[string]int{"node": 4, "partition": 2} {
		var atSite string
		require.NoError(t, c.Wait(ctx, "the second controller", func(ctx context.Context) (err error) {
			atSite, err = c.Login().Run(ctx, "env", "SLURM_CONF=/tmp/slurm.conf", "scontrol", "--oneliner", "show", kind)
			return err
		}))
		require.Len(t, shownRecords(atSite), count)
		assert.Equal(t, shownRecords(atSite), shownRecords(run(t, ctx, c.Login(), "scontrol", "--oneliner", "show", kind)))
	}

	for gres, node := range map[string]string{
		"mps:50": "procs", "gpu:1g.5gb:3": "boards", "shard:a100:6": "odd", "nic:2,bandwidth:lustre:1G": "counted",
	} {
		assert.Equal(t, node, run(t, ctx, c.Login(), "srun", "--gres="+gres, "--nodelist="+node, "hostname"), gres)
	}
	assert.Equal(t, "AutoDetect=nvml", run(t, ctx, c.Container("boards"), "cat", "/etc/slurm/gres.conf"))
}

func TestImportedScriptsFindWhatTheyName(t *testing.T) {
	t.Parallel()
	c, ctx := importedLab(t, "testdata/site-scripts")

	job := submit(t, ctx, c, "#!/bin/sh\n#STAGE in\n: >/tmp/private; echo $SLURM_JOB_QOS; ls /shared/staged-*", "--job-name=slow", "--constraint=pool")
	assert.Equal(t, "long\n/shared/staged-"+job.ID+"\n", outputOf(t, ctx, job))
	assert.NotContains(t, run(t, ctx, c.Container("dynamic1"), "ls", "/tmp"), "private")
	require.NoError(t, c.Wait(ctx, "the completion script", func(ctx context.Context) error {
		_, err := c.Login().ReadFile(ctx, "/shared/finished-"+job.ID)
		return err
	}))
	assert.Regexp(t, regexp.MustCompile(`harbour: job `+job.ID+` begins under slurm\S* \d`), saveBundle(t, ctx, c)["logs/dynamic1/syslog"])

	for _, each := range []struct {
		user, options string
		isAllowed     bool
	}{
		{"alice", "--partition=ops", false},
		{"bob", "--partition=ops --account=staff", true},
		{"bob", "--job-name=risky", false},
		{"bob", "--job-name=risky --account=trusted", true},
		{"alice", "--constraint=static", false},
	} {
		_, err := c.As(each.user).Login().Run(ctx, "sbatch", append(strings.Fields(each.options), "--test-only", "--wrap=true")...)
		assert.Equal(t, each.isAllowed, err == nil, "%s %s: %v", each.user, each.options, err)
	}

	// The import takes these for granted.
	programs, err := os.ReadFile("../lab/internal/tools/site/programs.txt")
	require.NoError(t, err)
	run(t, ctx, c.Login(), "ls", strings.Fields(string(programs))...)

	require.NoError(t, c.Reset(ctx, c.Config()))
	for _, host := range []*lab.Container{c.Login(), c.Controller(), c.Accounting(), c.Container("dynamic1")} {
		run(t, ctx, host, "logger", "--socket-errors=on", "after the reset")
	}
}
