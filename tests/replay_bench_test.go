package tests

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/replay"
)

// madeTrace has jobs of 1 to 8 CPUs and an hour on average, which offer that load to so many CPUs. It is the same each time.
func madeTrace(jobs, cpus int, load float64) string {
	const meanCPUSeconds = 3.75 * 3600
	random, at := rand.New(rand.NewPCG(1, 2)), 1772438400.0
	var text strings.Builder
	text.WriteString("JobID|User|Account|Submit|ElapsedRaw|TimelimitRaw|ReqCPUS\n")
	for id := range jobs {
		user, run := random.IntN(20), 60+random.IntN(7080)
		fmt.Fprintf(&text, "%d|user%d|group%d|%.0f|%d|%d|%d\n", id+1, user, user%5, at, run, 1+run/60*(1+random.IntN(4)), 1<<random.IntN(4))
		at += random.ExpFloat64() * meanCPUSeconds / (load * float64(cpus))
	}
	return text.String()
}

func replaySite(nodes int) lab.Config {
	return lab.Config{
		Nodes: []lab.NodeGroup{{Name: "n", Max: nodes, CPUs: 8, Memory: 16 * lab.GiB}},
		Conf:  lab.Conf{Slurm: lab.Settings{"PriorityType": {"priority/multifactor"}, "PriorityWeightFairshare": {"10000"}, "PriorityWeightAge": {"1000"}}},
	}
}

// replayed plays a made trace once, and returns the run with its real time from start to removal.
func replayed(b *testing.B, nodes, jobs int, load float64) (replay.RunSummary, time.Duration) {
	ctx, cancel := context.WithTimeout(b.Context(), 30*time.Minute)
	defer cancel()
	trace, err := replay.ReadTrace("made", strings.NewReader(madeTrace(jobs, 8*nodes, load)))
	require.NoError(b, err)
	began := time.Now()
	result, err := replay.Run(ctx, trace, []replay.Lab{{Name: "lab", Config: replaySite(nodes)}}, replay.Options{})
	require.NoError(b, err)
	require.Equal(b, jobs, result.Summary.Compared)
	return result.Summary.Sides[0].Runs[0], time.Since(began)
}

func checkGoal(b *testing.B, measure string, figure, goal float64) {
	b.Helper()
	fmt.Printf("  %-52s %8.2f  goal %g\n", measure, figure, goal)
	assert.LessOrEqual(b, figure, goal, measure)
}

func BenchmarkReplay(b *testing.B) {
	replayed(b, 1, 1, 1) // It builds the image.
	b.Run("busy", func(b *testing.B) {
		f := new(figures)
		for b.Loop() {
			one, _ := replayed(b, 64, 1000, 3)
			other, _ := replayed(b, 64, 1000, 3)
			f.add("real time, against slurmctld's CPU time", (one.Seconds+other.Seconds)/(one.ControllerSeconds+other.ControllerSeconds))
			f.add("difference of two runs' mean waits, %", 100*math.Abs(one.MeanWait-other.MeanWait)/one.MeanWait)
		}
		f.print(b)
		checkGoal(b, "A replay of a busy site, against slurmctld's CPU time", f.median("real time, against slurmctld's CPU time"), 1.3)
		checkGoal(b, "Difference of two replays' mean waits", f.median("difference of two runs' mean waits, %"), 1)
	})
	b.Run("light", func(b *testing.B) {
		f := new(figures)
		for b.Loop() {
			short, _ := replayed(b, 4, 30, 0.3)
			long, _ := replayed(b, 4, 300, 0.3)
			f.add("30 jobs, ms", 1000*short.Seconds)
			f.add("300 jobs, ms", 1000*long.Seconds)
			f.add("real time for a day, s", long.Seconds/float64(long.Reached)*86400)
			f.add("the driver's memory, against that for 30", float64(long.DriverBytes)/float64(short.DriverBytes))
		}
		f.print(b)
		checkGoal(b, "A replay of a day of light load", f.median("real time for a day, s"), 86400.0/5000)
		checkGoal(b, "A replay of ten times the jobs and days", f.ratio("300 jobs", "30 jobs"), 12)
		checkGoal(b, "The replay driver's memory, for ten times the jobs and days", f.median("the driver's memory, against that for 30"), 1.5)
	})
	b.Run("large", func(b *testing.B) {
		f := new(figures)
		for b.Loop() {
			began := time.Now()
			c, err := lab.Start(b.Context(), lab.Config{Compact: true})
			require.NoError(b, err)
			require.NoError(b, c.Close())
			f.addTime("a compact lab", time.Since(began))
			_, took := replayed(b, 10_000, 1, 1)
			f.addTime("one job on 10,000 nodes", took)
		}
		f.print(b)
		checkGoal(b, "A replay of one job on 10,000 nodes, against a compact lab", f.ratio("one job on 10,000 nodes", "a compact lab"), 5)
	})
}
