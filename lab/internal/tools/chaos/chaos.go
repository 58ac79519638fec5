// Package chaos runs a command again and again under faults, to find the outage that breaks it.
//
// The decisions are in its subpackages: faults has the file, search the order and the shrinking, and trace the harm. inject causes the faults.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/report"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/search"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/workcopy"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

// Options describe a search.
type Options struct {
	Rules
	Argv []string
	// Input is the command's in each run. Nil means none.
	Input  []byte
	Config lab.Config
	Envs   []*venv.Env
	// Folder is the working folder, and Out one in it that the copies leave out. Both are absolute and free of links, as Config.HostFolders are.
	Folder, Out string

	Kinds []faults.Kind
	Seed  uint64
	// Runs bounds the search. Repeats are the further runs that confirm a failure.
	Runs, Repeats, Parallel int
	// KeepGoing goes on after a failure.
	KeepGoing bool
	Progress  io.Writer
}

type explorer struct {
	*Options
	// snapshot is the user's folder as it was at the beginning.
	snapshot string
	clean    faults.Clean
	result   report.Search
}

// Explore searches. Beside an error it returns what it had by then.
func Explore(ctx context.Context, o Options) (_ report.Search, err error) {
	e := &explorer{Options: &o, result: report.Search{Command: o.Argv, Seed: o.Seed}}
	snapshot, remove, err := tempDir(ctx)
	if err != nil {
		return e.result, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	if err := workcopy.Copy(o.Folder, snapshot, o.Out, o.Config.HostFolders); err != nil {
		return e.result, err
	}
	e.snapshot = snapshot
	if err = e.runClean(ctx); err == nil {
		err = e.search(ctx)
	}
	return e.result, err
}

// runClean also makes sure that the command can be repeated, and beside itself: if not, a fault would get the blame.
func (e *explorer) runClean(ctx context.Context) error {
	say(e.Progress, "running the command with no fault")
	first, err := e.run(ctx, faults.File{}, e.Progress)
	if err != nil {
		return err
	}
	e.result.Clean, e.clean = &first, first.Trace.AsClean()
	switch {
	case first.Failed():
		return fmt.Errorf("it fails with no fault: %s%s", strings.Join(first.Failures, "; "), first.LastOutput())
	case len(first.Trace.Calls) == 0:
		return errors.New("the command called none of Slurm's commands from its PATH, so no fault can reach it")
	}
	say(e.Progress, "it passed in %.1fs (calls: %d; jobs: %d); running it again, to see that it repeats", first.Trace.Took.Seconds(), len(first.Trace.Calls), len(first.Trace.Jobs))
	for {
		again, err := e.runAll(ctx, make([]search.Case, e.Parallel), func(report.Run) bool { return true })
		if err != nil {
			return err
		}
		odd := slices.IndexFunc(again, func(r report.Run) bool { return r.Failed() || len(r.Trace.Jobs) == 0 && len(first.Trace.Jobs) > 0 })
		switch {
		case odd < 0:
			for _, run := range again {
				e.clean = e.clean.With(run.Trace.AsClean())
			}
			// Like the runs to come, this one had company.
			e.result.Clean, e.result.Baseline = &again[0], e.clean
			return nil
		case e.Parallel == 1:
			e.result.Clean = &again[odd]
			return fmt.Errorf("with no fault it passed once, and the next time %s. Each run has a new lab and a new copy of the working folder: does it keep state elsewhere?%s",
				cmp.Or(strings.Join(again[odd].Failures, "; "), "it submitted no job"), again[odd].LastOutput())
		}
		say(e.Progress, "it does not repeat side by side, so the runs take turns")
		e.Parallel = 1
	}
}

// runAll runs cases side by side, in order, until goOn says false of one. It returns the first so many, all that it began.
func (e *explorer) runAll(ctx context.Context, cases []search.Case, goOn func(report.Run) bool) ([]report.Run, error) {
	var mu sync.Mutex
	var runs []report.Run
	stopped := false
	all, ctx := errgroup.WithContext(ctx)
	work := func() error {
		mu.Lock()
		defer mu.Unlock()
		for !stopped && len(runs) < len(cases) {
			i := len(runs)
			runs = append(runs, report.Run{})
			mu.Unlock()
			run, err := e.run(ctx, faults.File{Faults: cases[i], Clean: &e.clean}, nil)
			mu.Lock()
			if err != nil {
				return err
			}
			runs[i], stopped = run, !goOn(run) || stopped
		}
		return nil
	}
	for range e.Parallel {
		all.Go(work)
	}
	err := all.Wait()
	return slices.DeleteFunc(runs, func(r report.Run) bool { return r.Seconds == 0 }), err
}

func (e *explorer) search(ctx context.Context) error {
	singles := e.plan()
	if len(singles) == 0 {
		return errors.New("no fault of the chosen kinds fits this lab and what the command does")
	}
	total := e.Runs
	say(e.Progress, "single faults to try: %d; runs at most: %d", len(singles), total)
	var cases []search.Case
	for _, f := range singles[:min(total, len(singles))] {
		cases = append(cases, search.Case{f})
	}
	if err := e.tryAll(ctx, cases); err != nil || e.isDone() {
		return err
	}
	// With a fault that fails alone, or never comes, a combination would show nothing new.
	var survived []faults.Fault
	for _, run := range e.result.Runs {
		if run.Survived() {
			survived = append(survived, run.Faults...)
		}
	}
	if cases = search.Combinations(survived, e.Seed, total-len(cases)); len(cases) > 0 {
		say(e.Progress, "combinations to try, from seed %d: %d", e.Seed, len(cases))
	}
	if err := e.tryAll(ctx, cases); err != nil {
		return err
	}
	if e.result.Finding == nil && !slices.ContainsFunc(e.result.Runs, report.Run.Survived) {
		return errors.New("no fault's moment came, so nothing was tried: the command's calls differ from run to run")
	}
	return nil
}

// plan returns the single faults, and notes for each kind how many there are, or why there is none.
func (e *explorer) plan() []faults.Fault {
	kinds := slices.DeleteFunc(faults.Kinds(), func(k faults.Kind) bool { return !slices.Contains(e.Kinds, k) })
	singles := slices.DeleteFunc(search.Singles(e.result.Clean.Trace, kinds), func(f faults.Fault) bool { return inject.Lacks(e.Config, f) != nil })
	for _, kind := range faults.Kinds() {
		plan := report.Plan{Kind: kind}
		for _, f := range singles {
			if f.Kind == kind {
				plan.Faults = append(plan.Faults, f)
			}
		}
		switch lacks := inject.Lacks(e.Config, faults.Fault{Kind: kind}); {
		case !slices.Contains(e.Kinds, kind):
			plan.WhyNone = "it was not chosen"
		case lacks != nil:
			plan.WhyNone = lacks.Error()
		case len(plan.Faults) == 0:
			plan.WhyNone = "the command does nothing that it would touch"
		}
		e.result.Plans = append(e.result.Plans, plan)
	}
	return singles
}

func (e *explorer) isConfirmed() bool {
	return e.result.Finding != nil && e.result.Finding.Recurred > 0
}

func (e *explorer) isDone() bool { return e.isConfirmed() && !e.KeepGoing }

// tryAll goes on past a failure that does not come back.
func (e *explorer) tryAll(ctx context.Context, cases []search.Case) error {
	done, total := len(e.result.Runs), len(e.result.Runs)+len(cases)
	for len(cases) > 0 && !e.isDone() {
		runs, err := e.runAll(ctx, cases, func(run report.Run) bool {
			done++
			say(e.Progress, "[%d/%d] %s", done, total, run)
			return e.KeepGoing || !run.Failed()
		})
		cases, e.result.Runs = cases[len(runs):], append(e.result.Runs, runs...)
		for _, run := range runs {
			if err == nil && run.Failed() && !e.isConfirmed() {
				err = e.examine(ctx, run)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// examine shrinks a failure, and sees how often it comes back.
func (e *explorer) examine(ctx context.Context, failed report.Run) error {
	if len(failed.Missed) == len(failed.Faults) {
		return fmt.Errorf("it failed before any fault had come, so it does not always pass without one: %s%s", strings.Join(failed.Failures, "; "), failed.LastOutput())
	}
	var passed []search.Case
	for _, run := range e.result.Runs {
		if !run.Failed() {
			passed = append(passed, run.Faults)
		}
	}
	finding := report.Finding{Run: failed}
	smallest, err := search.Shrink(failed.Faults, passed, func(part search.Case) (bool, error) {
		run, err := e.run(ctx, faults.File{Faults: part, Clean: &e.clean}, nil)
		if err != nil {
			return false, err
		}
		if say(e.Progress, "[shrinking] %s", run); run.Failed() {
			finding.Run = run
		}
		return run.Failed(), nil
	})
	if err == nil {
		_, err = e.runAll(ctx, slices.Repeat([]search.Case{smallest}, e.Repeats), func(run report.Run) bool {
			if finding.Repeats++; run.Failed() {
				finding.Recurred++
			}
			say(e.Progress, "[again %d/%d] %s", finding.Repeats, e.Repeats, run)
			return true
		})
	}
	if e.result.Finding == nil || finding.Recurred > 0 {
		e.result.Finding = &finding
	}
	return err
}
