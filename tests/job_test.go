package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestFirstJob(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})

	hosts, err := c.Srun(ctx, "-N2", "hostname")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(hosts))

	job := submit(t, ctx, c, `echo "$USER on $(hostname)"`, "--nodelist=node2")
	assert.Equal(t, "alice on node2\n", outputOf(t, ctx, job))

	record, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Equal(t, lab.Completed, record.State)
	assert.Equal(t, []string{"node2"}, record.Nodes)
}
