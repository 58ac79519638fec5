package tests

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

const dynamicName = "dyn1"

// A dynamicLab is a lab that one node with 8 CPUs and 4 GPUs has joined.
type dynamicLab struct {
	*lab.Cluster
	t   *testing.T
	ctx context.Context
}

// joinDynamicNode adds the node, with these lines as its gres.conf, and removes it when the test ends.
func joinDynamicNode(t *testing.T, gpus lab.GPUs, gres []string, requirements ...labtest.Requirement) dynamicLab {
	t.Helper()
	c, ctx := newLab(t, lab.Config{
		Nodes: []lab.NodeGroup{{Count: 1}},
		Conf:  lab.Conf{Slurm: lab.Settings{"SelectTypeParameters": {"CR_CPU"}}},
	}, requirements...)
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: dynamicName, CPUs: 8, GPUs: gpus, Gres: gres}))
	t.Cleanup(func() {
		if t.Failed() {
			return // The node is evidence.
		}
		require.NoError(t, c.RemoveNode(ctx, dynamicName))
		assert.Equal(t, "node1", run(t, ctx, c.Login(), "sinfo", "--noheader", "--format=%N"))
	})
	return dynamicLab{c, t, ctx}
}

func (d dynamicLab) node() lab.NodeInfo {
	d.t.Helper()
	node, err := d.Node(d.ctx, dynamicName)
	require.NoError(d.t, err)
	return node
}

func (d dynamicLab) isIdle() {
	d.t.Helper()
	require.NoError(d.t, d.WaitNode(d.ctx, dynamicName, lab.NodeIdle))
	assert.ElementsMatch(d.t, []lab.NodeState{lab.NodeIdle, lab.NodeDynamic}, d.node().States)
}

func (d dynamicLab) completesJobFor(gres string) {
	d.t.Helper()
	job := submit(d.t, d.ctx, d.Cluster, `echo "$HOSTNAME $SLURM_GPUS_ON_NODE"`, "--gres="+gres+":2")
	assert.Equal(d.t, dynamicName+" 2\n", outputOf(d.t, d.ctx, job))
}

func (d dynamicLab) refusesJobFor(gres string) {
	d.t.Helper()
	_, err := d.Submit(d.ctx, "true", "--gres="+gres)
	var refusal *lab.RefusedError
	require.ErrorAs(d.t, err, &refusal)
	assert.Contains(d.t, refusal.Message, "Requested node configuration is not available")
}

// keepsAcrossRestart checks fields while the node is stopped, so that the controller has them from its state file alone.
func (d dynamicLab) keepsAcrossRestart(want map[string]string) {
	d.t.Helper()
	hasFields := func(when string) {
		node := d.node()
		for key, value := range want {
			assert.Equal(d.t, value, node.Fields.Get(key), "%s %s the restart", key, when)
		}
	}
	hasFields("before")
	require.NoError(d.t, d.Container(dynamicName).Stop(d.ctx))
	require.NoError(d.t, d.Controller().Restart(d.ctx))
	hasFields("after")

	require.NoError(d.t, d.Container(dynamicName).Start(d.ctx))
	d.isIdle()
	hasFields("on its return from")
}

func TestB1B2DynamicNodeJoinsAndRunsGPUJobs(t *testing.T) {
	t.Parallel()
	d := joinDynamicNode(t, lab.GPUs{"tesla": 4}, []string{"Name=gpu Type=tesla File=/dev/tty[0-3]"})

	// B1
	d.isIdle()
	node := d.node()
	assert.Equal(t, 8, node.CPUs)
	assert.Equal(t, "gpu:tesla:4", node.Fields.Get("Gres"))
	assert.Equal(t, "gpu:tesla:0(IDX:N/A)", node.Fields.Get("GresUsed"))
	assert.NotContains(t, run(t, d.ctx, d.As("root").Controller(), "grep", "-rh", "", "/etc/slurm"), "tesla")

	// B2
	d.completesJobFor("gpu:tesla")
	d.refusesJobFor("gpu:tesla:5")
}

func TestB3DynamicNodeGPUsSurviveControllerRestart(t *testing.T) {
	t.Parallel()
	d := joinDynamicNode(t, lab.GPUs{"a100": 2, "tesla": 2}, []string{
		"Name=gpu Type=a100 File=/dev/tty[0-1]",
		"Name=gpu Type=tesla File=/dev/tty[2-3]",
	}, labtest.Slurm(24, 11))

	d.keepsAcrossRestart(map[string]string{
		"Gres":     "gpu:a100:2,gpu:tesla:2",
		"GresUsed": "gpu:a100:0(IDX:N/A),gpu:tesla:0(IDX:N/A)",
	})
	d.completesJobFor("gpu:tesla")
}

func TestB4B5B6ChunkedGPUsOnDynamicNode(t *testing.T) {
	t.Parallel()
	d := joinDynamicNode(t, lab.GPUs{"chunked": 4},
		[]string{"Name=gpu Type=chunked File=/dev/tty[0-3] ChunkSizes=2"}, labtest.Slurm(26, 11))

	// B4
	d.isIdle()
	chunks := d.node().Fields.Get("GresChunks")
	require.Regexp(t, `^gpu(:chunked)?:sizes=2;order=0/1/2/3$`, chunks)

	// B5
	d.completesJobFor("gpu:chunked")
	d.refusesJobFor("gpu:chunked:3")

	// B6
	d.keepsAcrossRestart(map[string]string{"GresChunks": chunks})
	d.completesJobFor("gpu:chunked")
}
