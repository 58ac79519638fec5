package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// decision returns when the job has its nodes, or two passes of the scheduler in a row have left it the same.
// One would not do: the reason that a job gets at submission, or from backfill, may not be the one that it keeps.
func (l *Lab) decision(ctx context.Context, job string) (Outcome, error) {
	// Backfill runs each second, and cannot be woken.
	backfilled := time.Now().Add(local.Stretch(3 * time.Second))
	var last Outcome
	for {
		seen, err := l.afterPass(ctx, job, last == Outcome{})
		if err != nil {
			return Outcome{}, err
		}
		outcome := seen.outcome()
		if !seen.waits() || outcome == last && (!seen.needsBackfill() || time.Now().After(backfilled)) {
			return outcome, nil
		}
		last = outcome
	}
}

// afterPass returns the job as it is after a further pass of the scheduler. For one that may start, a quick look often saves counting.
func (l *Lab) afterPass(ctx context.Context, job string, mayStart bool) (entries, error) {
	before, err := l.wake(ctx)
	if err != nil {
		if before, err = passes(l.run(ctx, "sdiag")); err != nil {
			return nil, err
		}
	}
	if mayStart {
		if seen, err := l.read(ctx, job); err != nil || !seen.waits() {
			return seen, err
		}
	}
	err = until(ctx, "the scheduler", func() (bool, error) {
		now, err := passes(l.run(ctx, "sdiag"))
		return now != before, err
	})
	if err != nil {
		return nil, err
	}
	return l.read(ctx, job)
}

// wake runs the waker, and returns the count of passes just before its end.
func (l *Lab) wake(ctx context.Context) (string, error) {
	options := []string{"--quiet", "--immediate", "--partition=" + waker, "--time=1", "--mem=1M"}
	if !l.plan.cfg.NoAccounting {
		options = append(options, "--account="+waker)
	}
	return passes(l.run(ctx, "salloc", append(options, "sdiag")...))
}

var mainPasses = regexp.MustCompile(`(?s)Main schedule statistics.*?Total cycles:\s*(\d+)`)

func passes(sdiag string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	count := mainPasses.FindStringSubmatch(sdiag)
	if count == nil {
		return "", fmt.Errorf("sdiag printed no count of the scheduler's passes, but %.200q", sdiag)
	}
	return count[1], nil
}

func (l *Lab) read(ctx context.Context, job string) (entries, error) {
	delimiter := slurm.NewDelimiter()
	out, err := l.run(ctx, "squeue", "--noheader", "--all", "--states=all", "--sort=i", "--jobs="+job, "--Format="+slurm.SqueueFormat(columns, delimiter))
	if err != nil {
		return nil, err
	}
	if out == "" {
		return nil, errors.New("the controller has forgotten the job")
	}
	return parseEntries(out+"\n", delimiter)
}
