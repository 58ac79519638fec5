package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/judge"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

var sides = [2]string{"old", "new"}

// A Result has the old lab's part first in each pair.
type Result struct {
	Versions [2]lab.Version
	// Rows are the given requests, and Own are those that the comparison made.
	Rows, Own []judge.Row
	Findings  []judge.Finding
	LuaErrors []string
	Warnings  []string
}

// Compare puts the requests to two labs side by side, and its own to try what differs between the labs. With none given, it surveys the labs too.
func Compare(ctx context.Context, before, after lab.Config, given []requests.Request) (result Result, err error) {
	var plans [2]Plan
	var writing sync.Mutex
	for i, cfg := range []lab.Config{before, after} {
		if cfg.Progress != nil {
			cfg.Progress = labelled{cfg.Progress, sides[i], &writing}
		}
		if plans[i], err = NewPlan(cfg); err != nil {
			return result, fmt.Errorf("the %s lab: %w", sides[i], err)
		}
	}
	if err := check(given, plans); err != nil {
		return result, err
	}

	var labs pair
	defer func() { err = errors.Join(err, labs.close()) }()
	err = onBoth(ctx, func(ctx context.Context, i int) (err error) {
		labs[i], err = plans[i].Start(ctx)
		return err
	})
	if err != nil {
		return result, err
	}
	return Between(ctx, labs[0], labs[1], given)
}

// Between is Compare for labs that run. Several comparisons may share one.
func Between(ctx context.Context, before, after *Lab, given []requests.Request) (result Result, err error) {
	labs := pair{before, after}
	if result.Rows, err = labs.ask(ctx, given, (*Lab).ask); err != nil {
		return result, err
	}
	if err := unreadable(result.Rows); err != nil {
		return result, err
	}
	if err := labs.account(ctx, &result, len(given) == 0); err != nil {
		return result, err
	}
	return result, labs.collect(ctx, &result)
}

// collect adds what each lab has to say of itself.
func (p *pair) collect(ctx context.Context, result *Result) error {
	for i, l := range p {
		result.Versions[i] = l.root.Version()
		failed, err := l.luaError(ctx)
		if err != nil {
			return fmt.Errorf("the %s lab: %w", sides[i], err)
		}
		for _, row := range slices.Concat(result.Rows, result.Own) {
			failed = cmp.Or(failed, failedFilter.FindString(row.Pair[i].Message))
		}
		if failed != "" {
			result.LuaErrors = append(result.LuaErrors, "in the "+sides[i]+" lab, a Lua script failed: "+failed)
		}
		for _, warning := range l.warnings {
			result.Warnings = append(result.Warnings, "in the "+sides[i]+" lab, "+warning)
		}
	}
	return nil
}

// A cli_filter.lua runs in sbatch.
var failedFilter = regexp.MustCompile(`.*\.lua:\d+:.*`)

// unreadable refuses the requests that reached neither controller, which would pass for no difference.
func unreadable(rows []judge.Row) error {
	var faults []error
	for _, row := range rows {
		if row.Pair[0].Unreadable() && row.Pair[1].Unreadable() {
			faults = append(faults, row.Fault(fmt.Errorf("sbatch cannot read it in either lab:%s", message.Indented(row.Pair[1].Message))))
		}
	}
	return message.JoinFew(faults, 10)
}

func check(given []requests.Request, plans [2]Plan) error {
	if len(given) > requests.Most {
		return given[requests.Most].Fault(fmt.Errorf("a comparison takes at most %d requests", requests.Most))
	}
	isUser := func(name string) bool { return plans[0].HasUser(name) || plans[1].HasUser(name) }
	furtherOptions := plans[0].mayAddOptions() || plans[1].mayAddOptions()
	var faults []error
	for _, r := range given {
		if err := r.Check(isUser, furtherOptions); err != nil {
			faults = append(faults, r.Fault(err))
		}
	}
	return message.JoinFew(faults, 10)
}

func onBoth(ctx context.Context, do func(ctx context.Context, side int) error) error {
	both, ctx := errgroup.WithContext(ctx)
	for i, side := range sides {
		both.Go(func() error {
			if err := do(ctx, i); err != nil {
				return fmt.Errorf("the %s lab: %w", side, err)
			}
			return nil
		})
	}
	return both.Wait()
}

type pair [2]*Lab

func (p *pair) close() error {
	return onBoth(context.Background(), func(_ context.Context, i int) error {
		if p[i] == nil {
			return nil
		}
		return p[i].Close()
	})
}

func (p *pair) ask(ctx context.Context, all []requests.Request, ask func(*Lab, context.Context, requests.Request) (outcome.Outcome, error)) ([]judge.Row, error) {
	rows := make([]judge.Row, len(all))
	for i, r := range all {
		rows[i].Request = r
	}
	return rows, onBoth(ctx, func(ctx context.Context, side int) (err error) {
		for i, r := range all {
			if to := p[side].plan.cfg.Progress; to != nil && i%100 == 0 {
				_, _ = fmt.Fprintf(to, "request %d of %d\n", i+1, len(all))
			}
			if rows[i].Pair[side], err = ask(p[side], ctx, r); err != nil {
				return r.Fault(err)
			}
		}
		return nil
	})
}

// labelled says which lab a line of progress is from. The two may share a writer.
type labelled struct {
	to    io.Writer
	label string
	mu    *sync.Mutex
}

func (l labelled) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(string(text)) {
		if _, err := io.WriteString(l.to, l.label+": "+line); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}
