package tests

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// BenchmarkScaleUpAndDown times 0 → 1 → 0 nodes for one batch job, from its submission to the removal of the container.
// It does so in a lab as it comes, and in the same lab without the PrologSlurmctld that spares a job Slurm's 30 s tick.
// Each round has a freshly started controller, as a test has; a job that comes later waits less for the tick.
func BenchmarkScaleUpAndDown(b *testing.B) {
	quick := lab.Config{Nodes: []lab.NodeGroup{{Max: 1, Idle: time.Second}}}
	ticking := quick
	ticking.Conf.Slurm = lab.Settings{"PrologSlurmctld": nil}
	c, ctx := labtest.New(b, quick), labtest.Context(b)

	var withProlog, withTick time.Duration
	for b.Loop() {
		withProlog += scaleUpAndDown(ctx, b, c, quick)
		withTick += scaleUpAndDown(ctx, b, c, ticking)
	}
	ratio := withProlog.Seconds() / withTick.Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(withProlog.Seconds()/float64(b.N), "s/cycle")
	b.ReportMetric(withTick.Seconds()/float64(b.N), "s/cycle-on-tick")
	checkRecord(b, "One node up and down, against Slurm's own tick", ratio)
}

func scaleUpAndDown(ctx context.Context, b *testing.B, c *lab.Cluster, cfg lab.Config) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	require.NoError(b, c.Reset(ctx, cfg))
	began := time.Now()
	job, err := c.Submit(ctx, "true")
	require.NoError(b, err)
	require.NoError(b, job.WaitState(ctx, lab.Completed))
	history, err := c.WaitScaledDown(ctx)
	require.NoError(b, err)
	require.Len(b, history.Launches, 1)
	return history.Launches[0].Removed.Sub(began)
}
