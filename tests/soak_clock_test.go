//go:build full && soak

package tests

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// These take minutes of real time.
func TestSoakClock(t *testing.T) {
	t.Run("agrees with real waiting", func(t *testing.T) {
		t.Parallel()
		s := story{cfg: clockLab(), length: 200 * time.Second, script: `
			sbatch -c2 --time=1 --wrap 'sleep 1h'
			sbatch -c2 --time=9 --wrap 'for i in 1 2 3; do srun sleep 15; done'
			sbatch -c2 --time=9 --wrap 'sleep 100; exit 1'
			sbatch --time=9 --begin=now+100 --wrap 'sleep 20'`}
		// Slurm itself checks time limits only every 30 s, and the clock stops every minute.
		s.assertSameByOneJump(t, time.Minute+5*time.Second, func(ctx context.Context, _ *lab.Cluster, end time.Time) {
			select {
			case <-time.After(time.Until(end)):
			case <-ctx.Done():
			}
		})
	})
	t.Run("names a job that never rests", func(t *testing.T) {
		t.Parallel()
		c, ctx := newCompactLab(t, clockLab())
		job := submit(t, ctx, c, "cat <>/dev/ptmx", "--job-name=restless", "--time=60")
		require.NoError(t, job.WaitState(ctx, lab.Running))
		require.NoError(t, c.Advance(ctx, 10*time.Minute), "its limit is out of reach")
		assert.ErrorContains(t, c.Advance(ctx, time.Hour), "job 1 (restless) would reach its time limit")
		assert.Equal(t, lab.Running, recordNow(t, ctx, c, job).State)
	})
	t.Run("names a step that never rests", func(t *testing.T) {
		t.Parallel()
		c, ctx := newCompactLab(t, clockLab())
		submit(t, ctx, c, "sleep infinity & srun --time=30 sh -c 'cat <>/dev/ptmx'", "--job-name=restless", "--array=4-5")
		assert.ErrorContains(t, c.Advance(ctx, time.Hour), "(restless) would reach the time limit of a step")
	})
	t.Run("keeps time slices", func(t *testing.T) {
		t.Parallel()
		cfg := clockLab()
		cfg.Partitions = []lab.PartitionConfig{{Name: "main", Groups: []string{"node"}, Conf: lab.Settings{"Default": {"YES"}, "OverSubscribe": {"FORCE:2"}}}}
		cfg.Conf.Slurm = lab.Settings{"PreemptMode": {"GANG"}, "SchedulerTimeSlice": {"600"}}
		c, ctx := newCompactLab(t, cfg)
		for range 2 {
			submit(t, ctx, c, "sleep infinity", "-c4", "--mem=100")
		}
		// Slurm leaves the first job its place at the first turn.
		require.NoError(t, c.Advance(ctx, 15*time.Minute))
		running := func() string { return run(t, ctx, c.Login(), "squeue", "-ho%i", "-tR") }
		var turns string
		for last := running(); len(turns) < 6; {
			require.NoError(t, c.Advance(ctx, 10*time.Minute))
			now := running()
			turns, last = turns+map[bool]string{true: "=", false: "x"}[now == last], now
		}
		assert.Equal(t, "xxxxxx", turns, "in each ten minutes the jobs swap once")
	})
	t.Log("soak: the clock was tried against real waiting, a restless job and step, and time slices")
}
