package hostrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/unshared"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

func say(format string, args ...any) {
	_, _ = fmt.Fprintf(os.Stderr, "slurmlab: "+format+"\n", args...)
}

// runWatched runs the host command, and explains what went wrong in the lab. kept is set if it left a new lab running.
func (p place) runWatched(ctx context.Context, c *lab.Cluster, envs []*venv.Env, argv []string) (code int, kept bool, err error) {
	// A signal ends ctx, but the explanation must still be given.
	defer shutdown.Hold()()
	cfg := c.Config()
	p.checkPython(ctx, c, envs)
	w := watcher{cluster: c, jobs: unshared.Track(c)}
	var earlier []lab.Event
	if p.Stays {
		_ = briefly(ctx, w.jobs.SkipPresent) // At worst, earlier jobs are named too.
		if err := c.EnforceLimits(ctx); err != nil {
			say("before this run, %v", err)
		}
		earlier, _ = c.Events(ctx)
	}
	stop := w.start(context.WithoutCancel(ctx), unshared.Interval(cfg))
	code, err = p.runHostCommand(ctx, argv)
	stop()
	if err != nil {
		return code, false, err
	}

	ctx = context.WithoutCancel(ctx)
	w.checkHealth(ctx)
	w.reportUnshared(ctx, cfg, p.Stays)
	failure := lab.Failure{Test: filepath.Base(argv[0]), Check: shell.Join(argv...)}
	if code != 0 {
		w.faults = append(w.faults, fmt.Sprint("the command ended with exit code ", code))
	}
	if w.died && code == 0 {
		say("the command succeeded, but a part of the lab died unasked")
		code = LabFailed
	}
	if missed := supervise.MissedLimits(ctx, c, earlier); missed != nil {
		w.complain("%v", missed)
		code = cmp.Or(code, LabFailed)
	}
	if interrupted := code == 128+int(syscall.SIGINT); code != 0 && !interrupted {
		kept = !p.Stays && local.KeepFailedLabs() && p.keep(ctx, c)
		failure.Message = strings.Join(w.faults, "\n")
		saveEvidence(ctx, c, failure)
	}
	return code, kept, nil
}

func (p place) checkPython(ctx context.Context, c *lab.Cluster, envs []*venv.Env) {
	if p.Stays {
		p = p.asNow(ctx, c.Config())
	}
	for _, warning := range venv.Check(ctx, c.As(p.User), envs, p.labEnvironment(os.Environ())) {
		say("%s", warning)
	}
}

// briefly is for questions to a lab that the command may have broken on purpose.
func briefly(ctx context.Context, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	return ask(ctx)
}

// A watcher follows a lab while the host command runs.
type watcher struct {
	cluster *lab.Cluster
	jobs    *unshared.Tracker
	died    bool
	// faults are what the report says went wrong.
	faults []string
}

func (w *watcher) complain(format string, args ...any) {
	say(format, args...)
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

func (w *watcher) start(ctx context.Context, jobsEvery time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		health, jobs := time.NewTicker(local.Stretch(time.Second)), time.NewTicker(jobsEvery)
		defer health.Stop()
		defer jobs.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-health.C:
				w.checkHealth(ctx)
			case <-jobs.C:
				_ = briefly(ctx, w.jobs.Look) // The controller may be back for the next look.
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// checkHealth tells of a death at once, since the command may now wait for ever.
func (w *watcher) checkHealth(ctx context.Context) {
	if w.died {
		return
	}
	err := briefly(ctx, w.cluster.Health)
	if _, w.died = errors.AsType[*lab.DeathError](err); w.died {
		w.complain("in the lab %s, %v", w.cluster.Name(), err)
	}
}

func (w *watcher) reportUnshared(ctx context.Context, cfg lab.Config, stays bool) {
	if briefly(ctx, w.jobs.Look) != nil {
		say("the lab does not answer, so the last jobs were not checked for folders that are not shared")
	}
	command := "slurmlab run"
	if stays {
		command = "remove the lab, and add to its `slurmlab up`"
	}
	if text := w.jobs.Report(cfg, command); text != "" {
		w.complain("%s", text)
	}
}

func (p place) keep(ctx context.Context, c *lab.Cluster) bool {
	if err := c.Keep(ctx); err != nil {
		say("keep the lab: %v", err)
		return false
	}
	say("the lab is still running, and its $TMPDIR is %s\nenter it:  slurmlab shell --name %[2]s\nremove it: slurmlab down --name %[2]s; rm -r %s",
		p.tmp(), c.Name(), shell.Join(p.own()))
	return true
}

func saveEvidence(ctx context.Context, c *lab.Cluster, failure lab.Failure) {
	folder, err := local.EvidenceFolder(failure.Test)
	if err == nil {
		err = c.SaveFailure(ctx, folder, failure)
	}
	if err != nil {
		_ = os.Remove(folder) // only if it is empty
		say("no evidence of the lab %s was saved: %v", c.Name(), err)
		return
	}
	say("the lab's logs and report.html are in %s", folder)
}
