package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/witness"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// Wait calls condition until it returns nil. If ctx ends first, the error says what was
// waited for, as in "the file to appear", and what condition last returned.
func (c *Cluster) Wait(ctx context.Context, what string, condition func(context.Context) error) error {
	return c.wait(ctx, what, logSearch{}, condition)
}

// finalError is a condition's word that it can no longer come true.
type finalError struct{ error }

func stopWaiting(err error) error { return finalError{err} }

func (c *core) wait(ctx context.Context, what string, logs logSearch, condition func(context.Context) error) error {
	last := errors.New("nothing: no answer came in time")
	var outcome error
	settled := poll.Until(ctx, func(ctx context.Context) bool {
		err := condition(ctx)
		switch final, isFinal := errors.AsType[finalError](err); {
		case err == nil:
		case isFinal:
			outcome = fmt.Errorf("waiting for %s: %w%s", what, final.error, c.clues(ctx, logs))
		case errors.Is(err, hosts.ErrClosed), errors.Is(err, ErrNoLab) && c.isGone(ctx):
			outcome = fmt.Errorf("waiting for %s: %w", what, err)
		default:
			if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
				last = err
			}
			return false
		}
		return true
	})
	if !settled {
		outcome = c.explainWait(ctx, what, last, logs)
	}
	return witness.Note(c.plan().Name, outcome)
}

func (c *core) explainWait(ctx context.Context, what string, last error, logs logSearch) error {
	var clues, outages, limits string
	if !errors.Is(ctx.Err(), context.Canceled) {
		var both sync.WaitGroup
		both.Go(func() { clues = c.clues(ctx, logs) })
		both.Go(func() { outages = c.outageClues(ctx) })
		both.Go(func() { limits = c.limitClues(ctx) })
		both.Wait()
	}
	seen := strings.ReplaceAll(strings.TrimSpace(last.Error()), "\n", "\n    ")
	return fmt.Errorf("gave up waiting for %s: %w\n  last seen: %s%s%s", what, ending{ctx.Err(), context.Cause(ctx)}, seen, outages+limits, clues)
}

// An ending is why a context ended, in the words of its cause. It matches the context's own error too.
type ending struct{ err, cause error }

func (e ending) Error() string   { return e.cause.Error() }
func (e ending) Unwrap() []error { return []error{e.err, e.cause} }

// A logSearch picks the log lines that bear on a wait. The zero value picks none.
type logSearch struct {
	// files is a glob for the names of log files.
	files string
	// pattern is an extended regular expression.
	pattern string
}

func logsOfJob(id string) logSearch {
	number, _, _ := strings.Cut(id, "_")
	return logSearch{"slurm*d.log", `(JobId=|StepId=|[Jj]ob |\[)` + regexp.QuoteMeta(number) + `([^0-9-]|$)`}
}

func logsOfNode(name string) logSearch {
	return logSearch{"slurm*d.log", `\b` + regexp.QuoteMeta(name) + `\b`}
}

func logsOfDaemon(name string) logSearch {
	return logSearch{name + ".stderr", `error|fatal`}
}

// clueContext is for a look at the lab after a wait has ended. Its limit is for an overloaded machine, where waits fail most.
func clueContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(6*time.Second))
}

// clues are the last few log lines that a search finds, in order of time and ready to follow a message.
func (c *core) clues(ctx context.Context, search logSearch) string {
	if search == (logSearch{}) {
		return ""
	}
	ctx, cancel := clueContext(ctx)
	defer cancel()
	found := c.store.SearchLogs(ctx, search.files, search.pattern)
	if found == "" {
		return ""
	}
	return "\n  log:" + message.Indented(found)
}

// outageClues are the faults that are still in force, ready to follow a message: a forgotten one is often why a wait failed.
func (c *core) outageClues(ctx context.Context) string {
	const most = 4
	ctx, cancel := clueContext(ctx)
	defer cancel()
	events, _ := c.store.Journal(ctx)
	lasting := journal.LastingOutages(events)
	var lines []string
	for _, event := range lasting[max(0, len(lasting)-most):] {
		lines = append(lines, event.DescribeOutage())
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n  faults in force:" + message.Indented(strings.Join(lines, "\n"))
}

// isGone tells this lab's removal from a user's condition that is about another lab.
func (c *core) isGone(ctx context.Context) bool {
	hosts, err := c.hosts.Containers(ctx)
	return err == nil && len(hosts) == 0
}
