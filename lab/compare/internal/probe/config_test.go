package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestPlanKeepsPolicyAndDropsDelays(t *testing.T) {
	given := func() lab.Config {
		return lab.Config{
			Nodes: []lab.NodeGroup{{Names: "r[1-3]", PerContainer: 3}}, Containers: true,
			Files: map[string]lab.File{"job_submit.lua": {Content: []byte("site")}},
			Conf: lab.Conf{Slurm: lab.Settings{
				"schedulerparameters+": {"Defer,assoc_limit_stop", "bf_interval=300"}, "prolog": {"/bin/false"}, "MaxArraySize": {"5"},
			}},
		}
	}
	cfg := given()
	p, err := NewPlan(cfg)
	require.NoError(t, err)
	assert.Equal(t, given(), cfg, "the caller's is left as it was")

	settings := p.cfg.Conf.Slurm
	assert.Equal(t, []string{"5"}, settings["MaxArraySize"])
	assert.Subset(t, settings["SchedulerParameters"], []string{"assoc_limit_stop", "bf_interval=1"})
	assert.NotContains(t, settings["SchedulerParameters"], "Defer")
	assert.NotContains(t, settings["SchedulerParameters"], "bf_interval=300")
	assert.NotContains(t, settings, "schedulerparameters+")
	assert.NotContains(t, settings, "prolog")
	assert.Contains(t, settings, "ResumeProgram")
	assert.Empty(t, settings["ResumeProgram"], "or a request in the controller's first second would power a node up")
	assert.True(t, replaced("SuspendTime"), "the plan's own value would hide a change to that value")
	assert.True(t, replaced("LaunchParameters"), "its default comes with containers, so the controllers would hide a change")
	assert.Equal(t, [2]int{0, 3}, [2]int{p.cfg.Nodes[0].Count, p.cfg.Nodes[0].Max})
	assert.Equal(t, [2]bool{false, true}, [2]bool{p.cfg.Containers, p.given.Containers}, "a rootless engine can compare such a site, and sees the key change")
	assert.Equal(t, "site", string(p.cfg.Files["job_submit.site.lua"].Content))
}
