//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestBundleHasTheEndOfHugeLogsAndNoCore(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	root := c.As("root").Controller()
	// The host's kernel decides where a real core goes, so this one is a program whose header says that it is a core.
	run(t, ctx, root, "bash", "-ec", `cd /var/log/slurm
		cp /bin/true core.17; printf '\4' | dd of=core.17 bs=1 seek=16 conv=notrunc status=none
		gzip -c slurmctld.log >slurmctld.log.1.gz`)
	check := func(bundle map[string]string) {
		t.Helper()
		for name, content := range bundle {
			assert.False(t, strings.HasPrefix(content, "\x7fELF") || strings.HasSuffix(name, ".gz"), "the bundle has %s", name)
		}
		assert.Regexp(t, `logs/controller/core.17: it is a core dump.*:/var/lib/slurmlab/data/logs/controller/core.17.*no gdb`, bundle["summary.txt"])
		assert.Contains(t, bundle["summary.txt"], "slurmctld.log.1.gz: it is not text")
		assert.NotContains(t, bundle["summary.txt"], "some logs")
		assert.Contains(t, bundle["logs/node1/slurmd.log"], "slurmd version")
	}
	check(saveBundle(t, ctx, c))

	// Holes take no disk, and no engine could copy these in time.
	run(t, ctx, root, "bash", "-ec", `cd /var/log/slurm; truncate -s 50G core.17 huge.log; echo the last words >>huge.log`)
	checkHuge := func() {
		t.Helper()
		bundle := saveBundle(t, ctx, c)
		check(bundle)
		log := bundle["logs/controller/huge.log"]
		assert.True(t, strings.HasPrefix(log, "[the first 5367") && strings.HasSuffix(log, "the last words\n"), "huge.log has %d bytes", len(log))
	}
	checkHuge()

	for _, host := range []string{"node1", "login", "controller"} {
		require.NoError(t, c.Container(host).Kill(ctx))
	}
	checkHuge()
}

// It runs alone, since the evidence has a fixed time, and on a busy machine gdb takes longer than that to start.
func TestBundleHasABacktraceWhenGdbIsThere(t *testing.T) {
	c, ctx := newCompactLab(t, withSSHAndGdb(smallestLab))
	// gdb writes the core, because the host's kernel may send one elsewhere.
	run(t, ctx, c.As("root").Controller(), "gdb", "--batch", "-ex", "catch syscall clock_nanosleep", "-ex", "run",
		"-ex", "generate-core-file /var/log/slurm/core", "--args", "/usr/bin/sleep", "1")
	bundle := saveBundle(t, ctx, c)
	assert.Regexp(t, `#\d+ .* in \S*nanosleep`, bundle["logs/controller/core.backtrace"])
	assert.Contains(t, bundle["summary.txt"], "its backtrace is in logs/controller/core.backtrace")
}
