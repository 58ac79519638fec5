package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

const (
	imexFolder       = "/dev/nvidia-caps-imex-channels"
	imexChannelCount = 3
)

// imexLab needs no NVIDIA driver, because imex_dev_major stands in for the number that the driver would register.
func imexLab() lab.Config {
	return lab.Config{
		Nodes: []lab.NodeGroup{{Count: 4}},
		Conf: lab.Conf{Slurm: lab.Settings{
			"SwitchType":       {"switch/nvidia_imex"},
			"SwitchParameters": {fmt.Sprintf("imex_channel_count=%d,imex_dev_major=4", imexChannelCount)},
		}},
	}
}

// channelsOfNextJob runs a quick job to its very end: srun returns a moment before the channel is released.
func channelsOfNextJob(t *testing.T, ctx context.Context, c *lab.Cluster) []string {
	t.Helper()
	out, err := c.Srun(ctx, "sh", "-c", "echo $SLURM_JOB_ID; ls -A "+imexFolder)
	require.NoError(t, err)
	words := strings.Fields(out)
	require.NotEmpty(t, words)
	require.NoError(t, c.Job(words[0]).WaitState(ctx, lab.Completed))
	return words[1:]
}

func TestA1ChannelIsReleasedForTheNextJob(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, imexLab(), labtest.Slurm(24, 11), labtest.RootEngine())

	assert.Equal(t, []string{"channel1"}, channelsOfNextJob(t, ctx, c), "the first job")
	assert.Equal(t, []string{"channel1"}, channelsOfNextJob(t, ctx, c), "the second job")
}

func TestA2JobWaitsForAFreeChannel(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, imexLab(), labtest.Slurm(25, 11), labtest.RootEngine())

	for round := 1; round <= 2; round++ {
		var holders []*lab.Job
		for i := 1; i <= imexChannelCount; i++ {
			require.Equal(t, []string{fmt.Sprint("channel", i)}, channelsOfNextJob(t, ctx, c), "round %d", round)
			holder := submit(t, ctx, c, "sleep infinity")
			require.NoError(t, holder.WaitState(ctx, lab.Running))
			holders = append(holders, holder)
		}

		fourth := submit(t, ctx, c, "ls -A "+imexFolder)
		require.NoError(t, fourth.WaitReason(ctx, "NvidiaImexChannels"))
		require.NoError(t, holders[1].Cancel(ctx))
		require.Equal(t, "channel2\n", outputOf(t, ctx, fourth), "round %d", round)

		run(t, ctx, c.Login(), "scancel", "--me")
		for _, holder := range holders {
			require.NoError(t, holder.WaitState(ctx, lab.Cancelled))
		}
	}
}

func TestA3BatchStepHasAChannel(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, imexLab(), labtest.Slurm(25, 11), labtest.RootEngine())

	assert.Equal(t, "channel1\n", outputOf(t, ctx, submit(t, ctx, c, "ls -A "+imexFolder)))
}
