//go:build soak

package tests

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
	"github.com/slurmlab/slurmlab/lab/replay"
)

var soakJobs = flag.Int("jobs", 150, "how many jobs TestSoakReplay runs in real time")

// TestSoakReplay runs the same jobs in real time on two ordinary labs, and replays what each one's sacct says.
func TestSoakReplay(t *testing.T) {
	cfg := lab.Config{
		Compact: true, StockTimers: true, Nodes: []lab.NodeGroup{{Count: 4, CPUs: 8, Memory: 16 * lab.GiB}},
		Conf: lab.Conf{Slurm: lab.Settings{
			"SchedulerParameters": {"batch_sched_delay=3,bf_interval=30,sched_interval=60"},
			"PriorityType":        {"priority/multifactor"}, "PriorityWeightJobSize": {"1000"}, "PriorityFavorSmall": {"YES"},
		}},
	}
	random, at := rand.New(rand.NewPCG(3, 4)), 0
	script := "until_second() { sleep $(($1 > SECONDS ? $1 - SECONDS : 0)); }\n"
	for range *soakJobs {
		run := 10 + random.IntN(30)
		script += fmt.Sprintf("until_second %d; sbatch -Q -o /dev/null -N1 -c%d -t%d --wrap 'sleep %d'\n", at, 1<<random.IntN(3), 2+random.IntN(3), run)
		at += random.IntN(3)
	}
	script += "while [[ -n $(squeue -h) ]]; do sleep 5; done\n"

	var sides [2][]replay.Side
	var both sync.WaitGroup
	for i := range sides {
		c := labtest.New(t, cfg)
		both.Go(func() {
			_, err := c.Login().Run(t.Context(), "bash", "-ec", script)
			assert.NoError(t, err)
			saved, err := c.Login().Run(t.Context(), "sacct", "-aP", "-S", "now-1days", "-o", "ALL")
			assert.NoError(t, err)
			trace, err := replay.ReadTrace("sacct", strings.NewReader(saved))
			if assert.NoError(t, err) {
				result, err := replay.Run(t.Context(), trace, []replay.Lab{{Name: "replayed", Config: cfg}}, replay.Options{})
				if assert.NoError(t, err) && assert.Equal(t, *soakJobs, result.Summary.Compared) {
					sides[i] = result.Summary.Sides
				}
			}
		})
	}
	both.Wait()
	require.False(t, t.Failed())

	for name, of := range map[string]func(replay.Side) float64{
		"mean wait, s":   func(s replay.Side) float64 { return s.MeanWait },
		"utilization, %": func(s replay.Side) float64 { return 100 * s.Utilization },
	} {
		recorded, replayed := []float64{of(sides[0][0]), of(sides[1][0])}, []float64{of(sides[0][1]), of(sides[1][1])}
		t.Logf("soak: %d jobs, %s: %.1f in real time, and %.1f replayed", *soakJobs, name, recorded, replayed)
		for i := range recorded {
			assert.InDelta(t, recorded[i], replayed[i], math.Max(0.03*recorded[i], slices.Max(recorded)-slices.Min(recorded)), name)
		}
	}
}
