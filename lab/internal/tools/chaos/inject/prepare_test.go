package inject

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

func parse(t *testing.T, text string) []faults.Fault {
	file, err := faults.Parse("faults", text)
	require.NoError(t, err)
	return file.Faults
}

func TestPrepareLeavesTheSitesOwnSettings(t *testing.T) {
	list := parse(t, "preempted at job 1 start\nnode-lost at job 2 start")
	site := lab.Config{Conf: lab.Conf{Slurm: lab.Settings{"preempttype": {"preempt/qos"}}}}
	require.ErrorContains(t, checkPrepared(site, list), "use a new lab")

	prepared, err := Prepare(site, list)
	require.NoError(t, err)
	assert.NoError(t, checkPrepared(prepared, list))
	assert.Equal(t, lab.Settings{"preempttype": {"preempt/qos"}, "TaskProlog": {gatePath + "start"}}, prepared.Conf.Slurm)
	assert.Len(t, site.Conf.Slurm, 1, "other runs use it too")

	again, err := Prepare(prepared, list)
	require.NoError(t, err)
	assert.Equal(t, prepared, again)
}

func TestPrepareRefusesWhatALabCannotHave(t *testing.T) {
	_, err := Prepare(lab.Config{Compact: true}, parse(t, "failover at sbatch 1"))
	assert.EqualError(t, err, "failover at sbatch 1: a compact lab can have no backup controller")
	for _, line := range []string{"accounting-lags at sbatch 1", "slow-reply at sacct 1"} {
		_, err = Prepare(lab.Config{NoAccounting: true}, parse(t, line))
		assert.ErrorContains(t, err, "no accounting", line)
	}
}
