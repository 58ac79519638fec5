package clock

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// judging judges stops at so many real seconds, in an advance that ends in an hour.
func judging() func(seconds int, stop volume.Arrival, jobs ...job) ([]string, error) {
	p := newPatience(func(d time.Duration) time.Duration { return d })
	return func(seconds int, stop volume.Arrival, jobs ...job) ([]string, error) {
		return p.judge(noon.Add(time.Duration(seconds)*time.Second), stop, jobs, noon.Add(time.Hour))
	}
}

func heldBy(id string, ahead time.Duration) volume.Arrival {
	return volume.Arrival{Held: true, Ahead: ahead, Restless: map[string][]string{id: {"python", "bash", "python"}}}
}

func TestAJobAtWorkIsNeverTakenToItsLimit(t *testing.T) {
	judge, busy := judging(), job{id: "7", name: "train", state: slurm.Running, end: noon.Add(time.Hour)}
	for _, seconds := range []int{0, 30, 60} {
		passedOver, err := judge(seconds, heldBy("7", 0), busy)
		require.NoError(t, err)
		assert.Empty(t, passedOver)
	}
	_, err := judge(61, heldBy("7", 0), busy)
	assert.ErrorContains(t, err, "job 7 (train) would reach its time limit, and after 1m0s it is still at work, in bash, python.")
}

func TestNorIsItsStep(t *testing.T) {
	judge, busy := judging(), job{id: "7", name: "train", state: slurm.Running, end: noon.Add(2 * time.Hour), stepEnd: noon.Add(time.Hour)}
	_, _ = judge(0, heldBy("7", 0), busy)
	_, err := judge(61, heldBy("7", 0), busy)
	assert.ErrorContains(t, err, "job 7 (train) would reach the time limit of a step")
}

func TestWorkWithTimeToSpareIsPassedOverUntilItRests(t *testing.T) {
	judge, busy := judging(), job{id: "7", name: "train", state: slurm.Running, end: noon.Add(2 * time.Hour)}
	for _, step := range []struct {
		seconds int
		stop    volume.Arrival
		want    []string
	}{
		{0, heldBy("7", 0), nil},
		{9, heldBy("7", time.Minute), nil}, // It has slept in between, so its time begins again.
		{18, heldBy("7", time.Minute), nil},
		{20, heldBy("7", time.Minute), []string{"7"}},
		{21, heldBy("7", 2*time.Minute), []string{"7"}},
		{22, volume.Arrival{Ahead: 3 * time.Minute}, nil},
		{23, heldBy("7", 3*time.Minute), nil},
		{40, heldBy("7", 3*time.Minute), []string{"7"}},
	} {
		passedOver, err := judge(step.seconds, step.stop, busy)
		require.NoError(t, err)
		assert.Equal(t, step.want, passedOver, "after %d s", step.seconds)
	}
	busy.state = slurm.Timeout
	_, err := judge(41, volume.Arrival{Ahead: 4 * time.Minute}, busy)
	assert.ErrorContains(t, err, "job 7 (train) ran out of time while it was still at work")
}

func TestAStandstillEndsInAnError(t *testing.T) {
	for want, stop := range map[string]volume.Arrival{
		"slurmdbd does not follow the clock":               {Held: true, Absent: "slurmdbd"},
		"not come to rest in 5m0s: at work were slurmctld": {Held: true, Daemons: []string{"slurmctld"}},
	} {
		judge := judging()
		_, err := judge(0, stop)
		require.NoError(t, err)
		_, err = judge(301, stop)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorkOnLoginMayBeThatOfAnSalloc(t *testing.T) {
	for hasClient, want := range map[bool]string{true: "job 7 (interactive) would reach its time limit", false: "<nil>"} {
		judge, held := judging(), job{id: "7", name: "interactive", state: slurm.Running, end: noon.Add(time.Minute), hasClient: hasClient}
		_, _ = judge(0, heldBy(volume.NoJob, 0), held)
		_, err := judge(61, heldBy(volume.NoJob, 0), held)
		assert.Contains(t, fmt.Sprint(err), want)
	}
}

func TestATimeoutIsSeenAfterALongEpilog(t *testing.T) {
	judge, busy := judging(), job{id: "7", name: "train", state: slurm.Running}
	_, _ = judge(0, heldBy("7", 0), busy)
	_, _ = judge(11, heldBy("7", 0), busy)
	busy.state = slurm.Completing
	_, err := judge(12, volume.Arrival{Ahead: time.Minute}, busy)
	require.NoError(t, err)
	busy.state = slurm.Timeout
	_, err = judge(13, volume.Arrival{Ahead: 2 * time.Minute}, busy)
	assert.ErrorContains(t, err, "job 7 (train) ran out of time")
}
