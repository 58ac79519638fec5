package upgrade

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

var target = plan.Upgrade{Image: plan.Image{ImageID: "new", SlurmVersion: "26.05.5"}}

func planOf(t *testing.T, cfg config.Config) *plan.Lab {
	resolved, err := cfg.Resolve()
	require.NoError(t, err)
	return plan.New(resolved, plan.Choices{Image: plan.Image{ImageID: "old", SlurmVersion: "24.11.5"}})
}

func TestJumpsAreSchedMDs(t *testing.T) {
	for _, test := range []struct{ from, to, refusal string }{
		{"24.11.5", "26.05", ""},
		{"24.11.5", "24.11.1", ""},
		{"22.05.8", "23.11.4", ""},
		{"21.08.8", "23.02.1", ""},
		{"23.02.7", "24.11.5", ""},
		{"22.05.8", "24.05.1", "3 releases after"},
		{"22.05.8", "24.11", "4 releases after"},
		{"24.11.5", "26.11.0", "4 releases after"},
		{"26.05.5", "24.11", "cannot go back"},
		{"23.02.1", "22.05.8", "cannot go back"},
	} {
		if err := CheckJump(test.from, test.to); test.refusal == "" {
			assert.NoError(t, err, test)
		} else {
			assert.ErrorContains(t, err, test.refusal, test)
		}
	}
}

func TestRolesMoveInOrder(t *testing.T) {
	fresh := planOf(t, config.Config{})
	begun := fresh.WithUpgraded(target, plan.RoleAccounting)
	for _, test := range []struct {
		lab              *plan.Lab
		only, due, error string
	}{
		{lab: fresh, due: "accounting,controller,login,node"},
		{lab: fresh, only: "controller,accounting", due: "accounting,controller"},
		{lab: fresh, only: "node", error: "node cannot be upgraded before accounting,controller:"},
		{lab: fresh, only: "accounting,controller,node", due: "accounting,controller,node"},
		{lab: fresh, only: "accounting,controller,node,login", due: "accounting,controller,node,login"},
		{lab: fresh, only: "accounting,controller,login,node", due: "accounting,controller,login,node"},
		{lab: begun.WithUpgraded(target, plan.RoleController), only: "node", due: "node"},
		{lab: begun.WithUpgraded(target, plan.RoleController, plan.RoleNode), only: "login", due: "login"},
		{lab: fresh, only: "accounting,login", error: "login cannot be upgraded before controller:"},
		{lab: fresh, only: "slurmd", error: `no role "slurmd"`},
		{lab: begun, only: "controller", due: "controller"},
		{lab: begun, only: "accounting"},
		{lab: fresh.WithUpgraded(target, fresh.UpgradeOrder()...), due: "node"},
		{lab: planOf(t, config.Config{NoAccounting: true}), only: "controller", due: "controller"},
	} {
		var only []plan.Role
		if test.only != "" {
			only = plan.SplitRoles(test.only)
		}
		due, err := Roles(test.lab, only)
		if assert.Equal(t, test.due, plan.JoinRoles(due)); test.error == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, test.error)
		}
	}
	assert.Equal(t, fresh, begun.WithoutUpgraded(plan.RoleAccounting))
	assert.Contains(t, fresh.Unlike(begun), "part-way")
}

func TestObstacles(t *testing.T) {
	stateIn := func(folder string) *plan.Lab {
		return planOf(t, config.Config{Conf: config.Conf{Slurm: config.Settings{"StateSaveLocation": {folder}}}})
	}
	assert.Empty(t, PlanObstacles(planOf(t, config.Config{})))
	assert.Empty(t, PlanObstacles(stateIn("/shared/state")))
	assert.Len(t, PlanObstacles(stateIn("/shared/../var/spool")), 1)
	assert.Len(t, PlanObstacles(planOf(t, config.Config{Compact: true})), 1)

	found := update.Found{Daemons: map[update.Service]observed.State{{Daemon: "slurmd", Host: "node2"}: observed.Paused}}
	found.Plan = planOf(t, config.Config{})
	found.Hosts = map[string]observed.Host{"node1": {State: observed.Stopped}, "node2": {State: observed.Running}}
	assert.Equal(t, []string{"node1 is stopped: bring it back first", "slurmd on node2 is paused: bring it back first"}, Obstacles(found))
}

func TestANodeIsReplacedOnceNoJobCanBeOnIt(t *testing.T) {
	drained := slurm.Node{States: []string{slurm.Drain}, Reason: DrainReason}
	both, first := []string{"n1", "n2"}, []string{"n1"}
	for name, test := range map[string]struct {
		packed, isNew, launching bool
		n1                       slurm.Node
		jobs                     []update.Job
		want                     Round
	}{
		"it still takes jobs":  {want: Round{Drain: first, Replace: []string{"n2"}, Old: both}},
		"it is drained":        {n1: drained, want: Round{Replace: both, Old: both}},
		"the user has it down": {n1: slurm.Node{States: []string{slurm.Down}}, want: Round{Replace: both, Old: both}},
		"an epilog runs":       {n1: slurm.Node{States: []string{slurm.Drain, slurm.Completing}}, want: Round{Replace: []string{"n2"}, Old: both}},
		"it is being launched": {launching: true, want: Round{Replace: []string{"n2"}, Old: both}},
		"it is new":            {isNew: true, n1: drained, want: Round{Undrain: first, Replace: []string{"n2"}, Old: []string{"n2"}}},
		"a job runs": {
			n1: drained, jobs: []update.Job{{ID: "7", Started: true, Nodes: first}}, want: Round{Replace: []string{"n2"}, Old: both, Jobs: []string{"7"}},
		},
		"an srun waits on it": {
			n1: drained, jobs: []update.Job{{ID: "7", Client: "n1"}}, want: Round{Replace: []string{"n2"}, Old: both, Jobs: []string{"7"}},
		},
		"a job runs beside it": {
			packed: true, n1: drained, jobs: []update.Job{{ID: "7", Started: true, Nodes: first}}, want: Round{Old: both, Jobs: []string{"7"}},
		},
	} {
		found := observed.Lab{Hosts: map[string]observed.Host{}, Nodes: map[string]slurm.Node{"n1": test.n1, "n2": drained}}
		found.Plan = planOf(t, config.Config{Nodes: []config.NodeGroup{{Name: "n", Count: 2}}}).WithUpgraded(target, plan.RoleNode)
		for _, node := range both {
			h := observed.Host{Name: node, Container: node, Role: plan.RoleNode, ImageID: "old"}
			if test.packed {
				h.Container = "pack.n.1"
			}
			if test.isNew && node == "n1" {
				h.ImageID = "new"
			}
			found.Hosts[node] = h
		}
		if test.launching {
			found.Launches = []elastic.Launch{{ID: "n1", Node: "n1", Pooled: true, Requested: time.Unix(1, 0)}}
		}
		round := NextRound(found, test.jobs)
		if len(round.Undrain) == 0 {
			round.Undrain = nil
		}
		assert.Equal(t, test.want, round, name)
	}
}
