package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

var sides = [2]string{"old", "new"}

// A Result has the old lab's part first in each pair.
type Result struct {
	Versions [2]lab.Version
	Rows     []Row
	Warnings []string
}

// A Row is one request in both labs.
type Row struct {
	requests.Request
	Outcomes [2]Outcome
}

// Compare puts the requests to two labs side by side, or makes its own if there are none.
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
	if len(given) > 0 {
		if result.Rows, err = labs.ask(ctx, given); err == nil {
			err = unreadable(result.Rows)
		}
	} else {
		result.Rows, err = labs.explore(ctx)
		if !sameLua(plans[0], plans[1]) {
			result.Warnings = append(result.Warnings, "the labs' Lua files differ, and requests that are made from limits may miss their rules: give your own too")
		}
		if keys := strings.Join(untried(plans[0], plans[1]), ", "); keys != "" {
			result.Warnings = append(result.Warnings, fmt.Sprintf("the labs differ in %.500s, which requests that are made from limits do not aim at: give your own too", keys))
		}
	}
	if err != nil {
		return result, err
	}
	for i, l := range labs {
		result.Versions[i] = l.Version
		broken, err := l.luaErrors(ctx)
		if err != nil {
			return result, fmt.Errorf("the %s lab: %w", sides[i], err)
		}
		for _, warning := range slices.Concat(l.Warnings, broken) {
			result.Warnings = append(result.Warnings, "in the "+sides[i]+" lab, "+warning)
		}
	}
	return result, nil
}

// unreadable refuses the requests that reached neither controller, which would pass for no difference.
func unreadable(rows []Row) error {
	var faults []error
	for _, row := range rows {
		if row.Outcomes[0].unreadable() && row.Outcomes[1].unreadable() {
			faults = append(faults, row.Fault(fmt.Errorf("sbatch cannot read it in either lab:%s", message.Indented(row.Outcomes[1].Message))))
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

func (p *pair) ask(ctx context.Context, all []requests.Request) ([]Row, error) {
	rows := make([]Row, len(all))
	for i, r := range all {
		rows[i].Request = r
	}
	return rows, onBoth(ctx, func(ctx context.Context, side int) (err error) {
		for i, r := range all {
			if to := p[side].plan.cfg.Progress; to != nil && i%25 == 0 {
				_, _ = fmt.Fprintf(to, "request %d of %d\n", i+1, len(all))
			}
			if rows[i].Outcomes[side], err = p[side].ask(ctx, r); err != nil {
				return r.Fault(err)
			}
		}
		return nil
	})
}

// explore first finds where small jobs start, since a limit shows only to a user who gets that far.
func (p *pair) explore(ctx context.Context) ([]Row, error) {
	errTooMany := fmt.Errorf("these labs' users, partitions and limits make more than %d requests: give your own", requests.Most)
	trials := requests.Trials(p[0].Policy, p[1].Policy)
	if len(trials) > requests.Most {
		return nil, errTooMany
	}
	small := make([]requests.Request, len(trials))
	for i, t := range trials {
		small[i] = t.Request
	}
	rows, err := p.ask(ctx, small)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		for _, o := range row.Outcomes {
			if o.State == Starts {
				trials[i].Started = append(trials[i].Started, requests.Place{Partition: o.Partition, Account: o.Account, QOS: o.QOS})
			}
		}
	}
	edges := requests.Edges(trials, p[0].Policy, p[1].Policy)
	if len(trials)+len(edges) > requests.Most {
		return nil, errTooMany
	}
	more, err := p.ask(ctx, edges)
	return slices.Concat(rows, more), err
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
