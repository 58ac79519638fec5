package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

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

func BenchmarkReplay(b *testing.B) {
	replayed(b, 1, 1, 1) // It builds the image.
	b.Run("busy", benchmarkBusyReplay)
	b.Run("light", benchmarkLightReplay)
	b.Run("large", benchmarkLargeReplay)
}

func benchmarkBusyReplay(b *testing.B) {
	f := new(figures)
	play := func() {
		run, _ := replayed(b, 200, 700, 20)
		f.add("real time, ms", 1000*run.Seconds)
		f.add("slurmctld's CPU time, ms", 1000*run.ControllerSeconds)
		f.add("stops", float64(run.Stops))
		f.add("mean wait, s", run.MeanWait)
	}
	for b.Loop() {
		play()
	}
	if b.N == 1 {
		play()
	}
	waits := f.rounds["mean wait, s"]
	f.print(b)
	checkRecord(b, "A replay of a busy site, against slurmctld's CPU time", f.ratio("real time", "slurmctld's CPU time"))
	checkRecord(b, "The difference of two such replays' mean waits", 100*(slices.Max(waits)/slices.Min(waits)-1))
}

func benchmarkLightReplay(b *testing.B) {
	f := new(figures)
	for b.Loop() {
		short, _ := replayed(b, 8, 30, 0.3)
		long, _ := replayed(b, 8, 300, 0.3)
		f.add("30 jobs, ms", 1000*short.Seconds)
		f.add("300 jobs, ms", 1000*long.Seconds)
		f.add("stops for 30", float64(short.Stops))
		f.add("stops for 300", float64(long.Stops))
		f.add("real time for a day, s", long.Seconds/float64(long.Reached)*86400)
		f.add("the driver's memory, against that for 30", float64(long.DriverBytes)/float64(short.DriverBytes))
	}
	f.print(b)
	checkRecord(b, "A replay of a day of light load", f.median("real time for a day, s"))
	checkRecord(b, "A replay of ten times the jobs and days", f.ratio("300 jobs", "30 jobs"))
	checkRecord(b, "The driver's memory in that replay", f.median("the driver's memory, against that for 30"))
}

func benchmarkLargeReplay(b *testing.B) {
	f := new(figures)
	for b.Loop() {
		began := time.Now()
		c, err := lab.Start(b.Context(), lab.Config{Compact: true})
		require.NoError(b, err)
		require.NoError(b, c.Close())
		f.addTime("a compact lab", time.Since(began))
		run, took := replayed(b, 10_000, 1, 1)
		f.addTime("one job on 10,000 nodes", took)
		f.add("of that, playing, ms", 1000*run.Seconds)
	}
	f.print(b)
	checkRecord(b, "A replay of one job on 10,000 nodes, against a compact lab", f.ratio("one job on 10,000 nodes", "a compact lab"))
}
