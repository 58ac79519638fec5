// Package trace holds what was seen of one run of a command, and judges it. It does no I/O.
package trace

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

// A Span is a stretch of time, counted from the beginning of the run.
type Span struct{ From, To time.Duration }

// A Trace is one run.
type Trace struct {
	Took time.Duration
	// Calls are in the order in which they began.
	Calls []Call
	// Jobs are in the order of their submission.
	Jobs    []Job
	Strikes []Strike
}

// A Call is one of Slurm's commands, as the tool ran it.
type Call struct {
	Span
	Argv []string
	// Code is Unfinished for a call that outlived the tool.
	Code int
}

// Unfinished is no exit code.
const Unfinished = -1

// Counts reports whether a call can be a moment. A wrapper such as qsub cannot, nor a call that only prints help or a version.
func Counts(argv []string) bool {
	onlyPrints := len(argv) == 2 && slices.Contains([]string{"-V", "--version", "--help", "--usage"}, argv[1])
	return slices.Contains(slurm.Clients(), argv[0]) && !onlyPrints
}

// A Job is what one submission made.
type Job struct {
	ID, Name string
	// Script is the text of a batch job, and Arguments are the script's. Both are empty for an srun or salloc.
	Script, Arguments string
	// Parts has one for each task of an array, and for each time that a job was queued.
	Parts []Part
	// Unended is set if the job had not ended when the command did, and Left if it was not about to either.
	Unended, Left bool
}

// A Part is a wait in the queue, and the run that followed.
type Part struct {
	ID       string
	Restarts int
	State    slurm.JobState
	Nodes    []string
	// Ran is nil until it starts.
	Waited Span
	Ran    *Span
}

// Started reports whether any part of the job has run.
func (j Job) Started() bool {
	return slices.ContainsFunc(j.Parts, func(p Part) bool { return p.Ran != nil })
}

// Ended reports whether any part of the job has come to the end of its script, by itself.
func (j Job) Ended() bool {
	return slices.ContainsFunc(j.Parts, func(p Part) bool { return p.State == slurm.Completed || p.State == slurm.Failed })
}

// A Strike is a fault whose moment came.
type Strike struct {
	Span
	Fault faults.Fault
	// Idle is set if the call had no need of the daemon that was away.
	Idle bool
}

// Missed returns those of the faults that did nothing to the run.
func (t Trace) Missed(planned []faults.Fault) []faults.Fault {
	return slices.DeleteFunc(slices.Clone(planned), func(f faults.Fault) bool {
		return slices.ContainsFunc(t.Strikes, func(s Strike) bool { return s.Fault == f && !s.Idle })
	})
}

// A Load is how much a tool used one command, or all.
type Load struct {
	Command string `json:"command"`
	Calls   int    `json:"calls"`
	// The peaks are the most calls that began within any one second, and any one minute.
	PeakPerSecond int `json:"peak_per_second"`
	PeakPerMinute int `json:"peak_per_minute"`
}

// Loads has the busiest command first, and "all" last.
func (t Trace) Loads() []Load {
	began := map[string][]time.Duration{}
	var all []time.Duration
	for _, call := range t.Calls {
		began[call.Argv[0]], all = append(began[call.Argv[0]], call.From), append(all, call.From)
	}
	load := func(command string, times []time.Duration) Load {
		return Load{command, len(times), peak(times, time.Second), peak(times, time.Minute)}
	}
	var loads []Load
	for _, command := range slices.Sorted(maps.Keys(began)) {
		loads = append(loads, load(command, began[command]))
	}
	slices.SortStableFunc(loads, func(a, b Load) int { return cmp.Compare(b.Calls, a.Calls) })
	return append(loads, load("all", all))
}

func peak(times []time.Duration, window time.Duration) (most int) {
	first := 0
	for last, at := range times {
		for at-times[first] >= window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
