package hold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// A loan is a lab for the length of one test.
type loan struct {
	cluster *lab.Cluster
	// Each of these is nil once it has ended.
	commands   *hostcmd.Server
	supervisor *supervise.Supervisor
	injector   *inject.Injector

	planned         *faults.File
	complaints      []string
	failed, skipped bool
}

// A result is how one phase of a test went, by the test's own checks.
type result struct {
	lab.Failure
	Failed, Skipped bool
	// Explained is set if the failure is one of the lab's own errors, which say what stood in the way.
	Explained bool
	// Last is set for the last phase.
	Last bool
}

// A verdict has the complaints for which the lab fails a test, and notes on a failure.
type verdict struct {
	Complaints string `json:"complaints"`
	Notes      string `json:"notes"`
}

func lend(ctx context.Context, c *lab.Cluster, planned *faults.File, options hostcmd.Options) (_ *loan, err error) {
	l := &loan{cluster: c, planned: planned}
	if err := os.MkdirAll(options.Folder, 0o700); err != nil {
		return nil, err
	}
	if planned != nil {
		if l.injector, err = inject.Begin(ctx, c, planned.Faults); err != nil {
			return nil, err
		}
		options.Hook = l.injector.Hook
	}
	if l.commands, err = hostcmd.Serve(ctx, c, options); err != nil {
		return nil, errors.Join(err, l.end(ctx))
	}
	l.supervise()
	return l, nil
}

func (l *loan) supervise() {
	l.supervisor = supervise.Begin(l.cluster, func(fault error) {
		text := fmt.Sprintf("in the lab %s, %v", l.cluster.Name(), fault)
		l.complaints = append(l.complaints, text)
		if supervise.IsDeath(fault) { // The test may now wait for ever.
			fmt.Fprintln(os.Stderr, "\nslurmlab:", text)
		}
	})
}

// judge explains only a test's first failure.
func (l *loan) judge(ctx context.Context, r result) (v verdict) {
	if l.failed {
		return v
	}
	l.failed, l.skipped = r.Failed, l.skipped || r.Skipped
	var err error
	switch {
	case r.Last:
		err = l.end(ctx)
	case r.Failed:
		l.endSupervision()
	default:
		l.supervisor.HandOver()
		l.supervisor = nil
	}
	if err != nil {
		l.complaints = append(l.complaints, err.Error())
	}
	v.Complaints = strings.Join(l.complaints, "\n")
	if l.failed = r.Failed || v.Complaints != ""; !l.failed {
		if !r.Last {
			l.supervise()
		}
		return v
	}
	r.Message = strings.TrimSpace(r.Message + "\n" + v.Complaints)
	v.Notes, _ = supervise.Keep(ctx, l.cluster)
	v.Notes += supervise.Save(r.Test, func(folder string) error { return l.cluster.SaveFailure(ctx, folder, r.Failure) })
	if r.Failed && !r.Explained {
		v.Notes = troubles(ctx, l.cluster) + v.Notes
	}
	return v
}

func (l *loan) endSupervision() {
	if l.supervisor != nil {
		l.supervisor.End()
		l.supervisor = nil
	}
}

// end may be called again. For a test that has passed so far, its error includes the verdict on the faults.
func (l *loan) end(ctx context.Context) (err error) {
	defer l.endSupervision()
	if l.commands != nil {
		err, l.commands = l.commands.Close(), nil
	}
	if l.injector == nil {
		return err
	}
	seen, underFaults := l.injector.End(ctx)
	if l.injector = nil; underFaults == nil && !l.failed && !l.skipped {
		underFaults = seen.Verdict(*l.planned)
	}
	if underFaults != nil {
		err = errors.Join(err, fmt.Errorf("under the test's faults: %w", underFaults))
	}
	return err
}
