// Package replay plays the jobs that a site once had on a real slurmctld, under one policy or two, and tells who waits how long.
//
//	trace, err := replay.LoadTrace("jobs.txt")
//	result, err := replay.Run(ctx, trace, []replay.Lab{{Name: "old", Config: before}, {Name: "new", Config: after}}, replay.Options{})
//	fmt.Print(result.Summary)
//
// No job runs and no node is started, and the lab's clock jumps from each event to the next. It needs Slurm 25.05 or later.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/replay/internal/player"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// A Trace is the jobs that a site once had.
type Trace struct {
	name string
	read *trace.Trace
}

// LoadTrace reads sacct's parsable output, with its header, or the Standard Workload Format. Either may be gzipped,
// and have up to 2,000,000 jobs. An error gives the file and the line.
func LoadTrace(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.ReadError(path, err)
	}
	defer func() { _ = file.Close() }()
	return ReadTrace(path, file)
}

// ReadTrace is [LoadTrace] for a stream, which errors and the report call by that name.
func ReadTrace(name string, from io.Reader) (*Trace, error) {
	read, err := trace.Read(name, from)
	if err != nil {
		return nil, err
	}
	return &Trace{name, read}, nil
}

// A Lab is one policy to try.
type Lab struct {
	// Name is what the results call it.
	Name   string
	Config lab.Config
}

// Options are all optional.
type Options struct {
	// Runs is how often each lab plays the trace, up to 100. The default is 1.
	Runs int
	// WarmUp leaves the jobs of the trace's first part out of the figures, since the lab starts empty and with no usage.
	WarmUp time.Duration
	// Progress receives a line for each step, and every few seconds.
	Progress io.Writer
}

const mostRuns = 100

// A Result is what became of every job in every run.
type Result struct {
	Summary Summary

	trace *trace.Trace
	// sides are those of the Summary.
	sides  []side
	warmUp int64
}

// A side is a lab's runs, or the trace's own record as one run.
type side struct {
	name     string
	recorded bool
	runs     []*player.Run
	// cut is true if further runs were wanted.
	cut bool
}

func (s side) hasStartedAJob() bool {
	return slices.ContainsFunc(s.runs[0].Outcomes, func(o player.Outcome) bool { return o.Start != trace.None })
}

// Run plays the trace on one lab or two. With one, the other side is what the trace records, if it has start times.
// A fault in a Config or an option is an error before any lab starts.
//
// If ctx ends or a run fails after jobs have been played, the error comes with a Result whose Summary is Partial.
// A replay in which no lab starts any job is an error too, and its Result has the reasons.
func Run(ctx context.Context, t *Trace, labs []Lab, options Options) (*Result, error) {
	if err := check(t, labs, options); err != nil {
		return nil, err
	}
	configs := make([]lab.Config, len(labs))
	for i, l := range labs {
		configs[i] = l.Config
	}
	sites, faulty, err := player.Prepare(t.read, configs)
	for i := 0; err == nil && i < len(sites); i++ {
		faulty, err = i, sites[i].BuildImage(ctx, options.Progress)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", labs[faulty].Name, err)
	}
	sides, err := playAll(ctx, labs, sites, options)
	return conclude(t, sides, options.WarmUp, err)
}

// conclude takes the error that ended the runs, if one did.
func conclude(t *Trace, sides []side, warmUp time.Duration, err error) (*Result, error) {
	if err != nil && !havePlayed(sides) {
		return nil, err
	}
	if err == nil && !slices.ContainsFunc(sides, side.hasStartedAJob) {
		err = errors.New("no job of the trace started, so there are no waits to give: the results have Slurm's reasons")
	}
	if len(sides) == 1 && t.read.HasStarts {
		sides = []side{recordedSide(t.read, sides[0].runs[0].CPUs), sides[0]}
	}
	return newResult(t, sides, warmUp), err
}

func check(t *Trace, labs []Lab, options Options) error {
	if t == nil || t.read == nil {
		return errors.New("there is no trace: LoadTrace reads one")
	}
	span := time.Duration(t.read.Jobs[len(t.read.Jobs)-1].Submit) * time.Second
	switch {
	case len(labs) < 1 || len(labs) > 2:
		return fmt.Errorf("a replay takes one lab or two, not %d", len(labs))
	case options.Runs < 0 || options.Runs > mostRuns:
		return fmt.Errorf("a replay takes from 1 to %d runs, not %d", mostRuns, options.Runs)
	case options.WarmUp < 0:
		return errors.New("the warm-up is negative")
	case options.WarmUp > span:
		return fmt.Errorf("a warm-up of %s leaves no job: the last is submitted after %s", duration.Format(options.WarmUp), duration.Format(span))
	}
	return nil
}

// playAll gives each side the runs that began, and at least one.
func playAll(ctx context.Context, labs []Lab, sites []*player.Site, options Options) ([]side, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// A run keeps one CPU busy.
	const memoryPerRun = 1 << 30
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(max(1, min(e.Info.CPUs, int(e.Info.Memory/memoryPerRun))))
	var saying sync.Mutex
	runs, sides := max(options.Runs, 1), make([]side, len(labs))
	for i, l := range labs {
		sides[i] = side{name: l.Name, runs: make([]*player.Run, runs)}
	}
	for number := range runs {
		for i, site := range sites {
			label := labs[i].Name
			if runs > 1 {
				label += fmt.Sprintf(", run %d", number+1)
			}
			all.Go(func() (err error) {
				if number > 0 && ctx.Err() != nil {
					return ctx.Err()
				}
				sides[i].runs[number], err = site.Play(ctx, func(format string, args ...any) {
					if options.Progress != nil {
						saying.Lock()
						defer saying.Unlock()
						_, _ = fmt.Fprintf(options.Progress, "%s: %s\n", label, fmt.Sprintf(format, args...))
					}
				})
				if err != nil {
					return fmt.Errorf("%s: %w", label, err)
				}
				return nil
			})
		}
	}
	err = all.Wait()
	for i := range sides {
		played := 1
		for played < runs && sides[i].runs[played] != nil && sides[i].runs[played].Reached >= 0 {
			played++
		}
		sides[i].runs, sides[i].cut = sides[i].runs[:played], played < runs
	}
	return sides, err
}

func havePlayed(sides []side) bool {
	for _, s := range sides {
		if s.runs[0].Reached >= 0 {
			return true
		}
	}
	return false
}

func recordedSide(t *trace.Trace, cpus int64) side {
	run := &player.Run{Whole: true, CPUs: cpus, Outcomes: make([]player.Outcome, len(t.Jobs))}
	for i, j := range t.Jobs {
		run.Outcomes[i] = player.Outcome{State: "COMPLETED", Start: j.Start, End: j.End, CPUs: j.CPUs}
		if run.Reached = max(run.Reached, j.End); j.Start == trace.None {
			run.Outcomes[i].State = "CANCELLED"
		} else {
			run.Use = append(run.Use, player.Span{From: j.Start, To: j.End, CPUs: j.CPUs})
		}
	}
	return side{name: "recorded", recorded: true, runs: []*player.Run{run}}
}
