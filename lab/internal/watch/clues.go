package watch

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Each kind of clue is ready to follow the message of a wait that failed.

// Logs picks the log lines that bear on a wait. The zero value picks none.
type Logs struct {
	// files is a glob for the names of log files.
	files string
	// pattern is an extended regular expression.
	pattern string
}

func logsOfJob(id string) Logs {
	return Logs{"slurm*d.log", `(JobId=|StepId=|[Jj]ob |\[)` + regexp.QuoteMeta(slurm.WholeJob(id)) + `([^0-9-]|$)`}
}

// LogsOfNode picks the lines that name a node.
func LogsOfNode(name string) Logs { return Logs{"slurm*d.log", `\b` + regexp.QuoteMeta(name) + `\b`} }

// LogsOfDaemon picks a daemon's errors.
func LogsOfDaemon(name string) Logs { return Logs{name + ".stderr", `error|fatal`} }

// clueContext is for a look at the lab after a wait has ended. Its limit is for an overloaded machine, where waits fail most.
func clueContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(6*time.Second))
}

func clue(title string, lines ...string) string {
	if text := message.Indented(strings.Join(lines, "\n")); text != "" {
		return "\n  " + title + ":" + text
	}
	return ""
}

func (w Watcher) logClues(ctx context.Context, search Logs) string {
	if search == (Logs{}) {
		return ""
	}
	ctx, cancel := clueContext(ctx)
	defer cancel()
	return clue("log", w.Volume.SearchLogs(ctx, search.files, search.pattern))
}

// outageClues are the faults that are still in force: a forgotten one is often why a wait failed.
func (w Watcher) outageClues(ctx context.Context) string {
	const most = 4
	ctx, cancel := clueContext(ctx)
	defer cancel()
	events, _ := w.Volume.Journal(ctx)
	lasting := journal.LastingOutages(events)
	var lines []string
	for _, event := range lasting[max(0, len(lasting)-most):] {
		lines = append(lines, event.DescribeOutage())
	}
	return clue("faults in force", lines...)
}

func (w Watcher) limitClues(ctx context.Context) string {
	ctx, cancel := clueContext(ctx)
	defer cancel()
	warnings, _ := w.LimitWarnings(ctx, w.Volume.LastPlan())
	return strings.Join(append([]string{""}, warnings...), "\n  ")
}

// QueueClues are the nodes that are out of service, which is often why a job does not start.
func (w Watcher) QueueClues(ctx context.Context) string {
	ctx, cancel := clueContext(ctx)
	defer cancel()
	if w.WhyNotAsk(ctx, plan.Slurmctld) != nil {
		return ""
	}
	nodes, _ := w.Slurm.Nodes(ctx)
	var lines []string
	for _, node := range nodes {
		if node.Reason != "" || node.Is(slurm.NotResponding) {
			lines = append(lines, node.String())
		}
	}
	return clue("nodes", message.FirstFew(lines, 5)...)
}
