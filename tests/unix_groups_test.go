//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestUnixGroups(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{
		NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}},
		Conf: lab.Conf{Slurm: lab.Settings{"EnforcePartLimits": {"ALL"}}},
		// staff is one of Debian's own.
		UnixGroups: map[string][]string{"Club": {"alice"}, "staff": {"bob"}},
		Partitions: []lab.PartitionConfig{{Name: "main", Conf: lab.Settings{"AllowGroups": {"Club"}}}},
	})
	assertGroups := func(want ...string) {
		t.Helper()
		for name := range containerIDs(t, ctx, c) {
			lines := run(t, ctx, c.Container(name), "grep", "-E", "^(Club|Band|staff):", "/etc/group")
			assert.ElementsMatch(t, want, strings.Fields(lines), name)
		}
	}
	assertOnlyMember := func(in, out string) {
		t.Helper()
		job := submit(t, ctx, c.As(in), "id -Gn")
		assert.Contains(t, strings.Fields(outputOf(t, ctx, job)), "Club")
		_, err := c.As(out).Login().Run(ctx, "sbatch", "--test-only", "--wrap=true")
		assert.ErrorContains(t, err, "group not permitted")
	}
	assertGroups("Club:*:20001:alice", "staff:x:50:bob")
	assertOnlyMember("alice", "bob")

	next := edited(c, func(cfg *lab.Config) { cfg.UnixGroups = map[string][]string{"Band": nil, "Club": {"bob"}} })
	broken := next
	broken.Conf.Slurm = lab.Settings{"SchedulerType": {"sched/absent"}}
	_, err := c.Apply(ctx, laidOut(broken))
	require.ErrorContains(t, err, "the old configuration is back in force")
	assertGroups("Club:*:20001:alice", "staff:x:50:bob")

	assert.Contains(t, apply(t, ctx, c, next).String(), "unix_groups.Club: alice -> bob\n")
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra"}))
	assertGroups("Club:*:20001:bob", "Band:*:20003:", "staff:x:50:")
	assertOnlyMember("bob", "alice")

	require.NoError(t, c.Reset(ctx, edited(c, func(cfg *lab.Config) { cfg.UnixGroups = map[string][]string{"Club": {"bob", "alice"}} })))
	assertGroups("Club:*:20001:alice,bob", "staff:x:50:")
}
