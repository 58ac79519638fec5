package tests

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
	"github.com/slurmlab/slurmlab/lab/profile"
)

// profilingLab profiles only the jobs that ask for it.
func profilingLab() lab.Config {
	return lab.Config{Conf: lab.Conf{
		Slurm:      lab.Settings{"AcctGatherProfileType": {"acct_gather_profile/hdf5"}},
		AcctGather: lab.Settings{"ProfileHDF5Dir": {"/shared/profiles"}},
	}}
}

// containedProfilingLab profiles every job, and gives each an extern step.
func containedProfilingLab() lab.Config {
	cfg := profilingLab()
	cfg.Conf.Slurm["JobAcctGatherFrequency"] = []string{"task=2"}
	cfg.Conf.Slurm["PrologFlags"] = []string{"Contain"}
	cfg.Conf.AcctGather["ProfileHDF5Default"] = []string{"Task"}
	return cfg
}

// tasksOf waits for a job to end, and returns its series, which has every column of the lab's version.
func tasksOf(t *testing.T, ctx context.Context, c *lab.Cluster, job *lab.Job) profile.Series {
	t.Helper()
	require.NoError(t, job.WaitState(ctx, lab.Completed))
	merged, err := profile.Merge(ctx, c, job.ID)
	require.NoError(t, err)
	series, err := profile.Tasks(ctx, c, job.ID, merged)
	require.NoError(t, err)

	columns := []string{"Step", "CPUFrequency", "CPUTime", "CPUUtilization", "RSS", "VMSize", "Pages", "ReadMB", "WriteMB"}
	if c.Version().AtLeast(24, 11) {
		columns = append(columns, "GPUMemMB", "GPUUtilization")
	}
	require.NoError(t, series.CheckColumns(columns...))
	return series
}

// profileOfStep runs a one-task step that asks for a profile, and returns its samples.
func profileOfStep(t *testing.T, ctx context.Context, c *lab.Cluster) []profile.Sample {
	t.Helper()
	id, err := c.Srun(ctx, "--profile=task", "--acctg-freq=task=2", "sh", "-c", "echo $SLURM_JOB_ID; sleep 5")
	require.NoError(t, err)
	series := tasksOf(t, ctx, c, c.Job(id))
	require.GreaterOrEqual(t, len(series.Samples), 2)
	require.Equal(t, series.Samples, series.Step("0"))
	return series.Samples
}

// profileOfBatchJob runs a sleeping batch job in a containedProfilingLab, and returns its two steps' samples.
func profileOfBatchJob(t *testing.T, ctx context.Context, c *lab.Cluster) (job *lab.Job, batch, extern []profile.Sample) {
	t.Helper()
	job = submit(t, ctx, c, "sleep 5", "--nodelist=node1")
	_, err := profile.WaitNodeFiles(ctx, c, job.ID, 2)
	require.NoError(t, err)
	series := tasksOf(t, ctx, c, job)
	batch, extern = series.Step(profile.Batch), series.Step(profile.Extern)
	require.NotEmpty(t, batch)
	require.NotEmpty(t, extern)
	return job, batch, extern
}

func holdsMemory(sample profile.Sample) bool { return sample.RSS > 0 }

// checkNothingMeasured is what C4 asks of an extern row.
func checkNothingMeasured(sample profile.Sample) error {
	blank := profile.Sample{Step: sample.Step, Node: sample.Node, Task: sample.Task, Elapsed: sample.Elapsed, Time: sample.Time}
	if sample != blank {
		return fmt.Errorf("a value is not 0 in %+v", sample)
	}
	return nil
}

func assertNoGPUUse(t *testing.T, samples []profile.Sample) {
	t.Helper()
	for _, sample := range samples {
		assert.Zero(t, sample.GPUMemMB, "GPUMemMB at %s", sample.Elapsed)
		assert.Zero(t, sample.GPUUtilization, "GPUUtilization at %s", sample.Elapsed)
	}
}

func TestC1ProfiledStepHasSamples(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, profilingLab())
	unprofiled := submit(t, ctx, c, "true")

	samples := profileOfStep(t, ctx, c)
	assert.True(t, slices.ContainsFunc(samples, holdsMemory), "RSS is 0 in all of %+v", samples)

	require.NoError(t, unprofiled.WaitState(ctx, lab.Completed))
	_, err := profile.Merge(ctx, c, unprofiled.ID)
	assert.ErrorContains(t, err, "has no profile files")
	_, err = profile.Tasks(ctx, c, unprofiled.ID, "/shared/no such; file.h5")
	assert.ErrorContains(t, err, "Failed to open /shared/no such; file.h5")
}

func TestC2BatchJobHasBatchAndExternRows(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, containedProfilingLab(), labtest.CgroupV2())

	job, batch, _ := profileOfBatchJob(t, ctx, c)
	assert.True(t, slices.ContainsFunc(batch, holdsMemory), "RSS is 0 in all of %+v", batch)

	files, err := profile.NodeFiles(ctx, c, job.ID)
	require.NoError(t, err)
	prefix := "/shared/profiles/alice/" + job.ID
	assert.ElementsMatch(t, []profile.NodeFile{
		{Path: prefix + "_batch_node1.h5", Step: profile.Batch, Node: "node1"},
		{Path: prefix + "_4294967292_node1.h5", Step: profile.Extern, Node: "node1"},
	}, files)
}

func TestC3ExternRowsShowTheKnownBug(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, containedProfilingLab(), labtest.Slurm(26, 5), labtest.SlurmBefore(26, 11), labtest.CgroupV2())

	_, _, extern := profileOfBatchJob(t, ctx, c)
	for _, sample := range extern {
		// Slurm's mark for "no value" is written as if it were one, and for memory in KiB.
		assert.Equal(t, uint64(18014398509481983), sample.RSS)
		assert.Equal(t, uint64(18014398509481983), sample.VMSize)
		assert.Equal(t, uint64(math.MaxUint64), sample.Pages)
		assert.Error(t, checkNothingMeasured(sample), "C4's check must reject this row")
	}
}

func TestC4ExternRowsAreZero(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, containedProfilingLab(), labtest.Slurm(26, 11), labtest.CgroupV2())

	_, batch, extern := profileOfBatchJob(t, ctx, c)
	for _, sample := range extern {
		assert.NoError(t, checkNothingMeasured(sample))
	}
	assertNoGPUUse(t, batch)
}

func TestC5TrackedGPUColumnsAreZeroWithoutAGPU(t *testing.T) {
	t.Parallel()
	cfg := profilingLab()
	cfg.Conf.Slurm["AccountingStorageTRES"] = []string{"gres/gpu"}
	c, ctx := newLab(t, cfg, labtest.Slurm(26, 11)) // 24.11 and 26.05 write garbage, and 22.05 has no such columns

	assertNoGPUUse(t, profileOfStep(t, ctx, c))
}

func TestProfileErrorsNameTheirCause(t *testing.T) {
	t.Parallel()
	c, ctx := readOnlyLab(t)

	_, err := profile.WaitNodeFiles(ctx, c, "1", 1)
	assert.ErrorContains(t, err, "set AcctGatherProfileType")
	_, err = profile.Merge(ctx, c, "1_2")
	assert.ErrorContains(t, err, `"1_2" is not a job's number`)
}
