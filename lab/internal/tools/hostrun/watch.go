package hostrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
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
	var faults []string
	supervisor := supervise.Begin(c, func(fault error) {
		faults = append(faults, fmt.Sprintf("in the lab %s, %v", c.Name(), fault))
		say("%s", faults[len(faults)-1])
	})
	jobs := unshared.Track(c)
	if p.Stays {
		_ = briefly(ctx, jobs.SkipPresent) // At worst, earlier jobs are named too.
		if err := supervisor.Forgive(ctx); err != nil {
			say("before this run, %v", err)
		}
	}
	stop := poll.Meanwhile(context.Background(), unshared.Interval(cfg), func(ctx context.Context) {
		_ = briefly(ctx, jobs.Look) // The controller may be back for the next look.
	})
	code, err = p.runHostCommand(ctx, argv)
	stop()
	if supervisor.End(); err != nil {
		return code, false, err
	}

	ctx = context.WithoutCancel(ctx)
	switch {
	case code != 0:
		faults = append(faults, fmt.Sprint("the command ended with exit code ", code))
	case len(faults) > 0:
		say("the command succeeded, but the lab did not hold")
		code = LabFailed
	}
	if text := p.reportUnshared(ctx, jobs, cfg); text != "" {
		say("%s", text)
		faults = append(faults, text)
	}
	if interrupted := code == 128+int(syscall.SIGINT); code != 0 && !interrupted {
		kept = p.explain(ctx, c, lab.Failure{Test: filepath.Base(argv[0]), Check: shell.Join(argv...), Message: strings.Join(faults, "\n")})
	}
	return code, kept, nil
}

func (p place) checkPython(ctx context.Context, c *lab.Cluster, envs []*venv.Env) {
	for _, warning := range venv.Check(ctx, c.As(p.User), envs, p.commands.InLab(os.Environ())) {
		say("%s", warning)
	}
}

// briefly is for questions to a lab that the command may have broken on purpose.
func briefly(ctx context.Context, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	return ask(ctx)
}

func (p place) reportUnshared(ctx context.Context, jobs *unshared.Tracker, cfg lab.Config) string {
	if briefly(ctx, jobs.Look) != nil {
		say("the lab does not answer, so the last jobs were not checked for folders that are not shared")
	}
	if p.Stays {
		return jobs.Report(cfg, "remove the lab, and add to its `slurmlab up`")
	}
	return jobs.Report(cfg, "slurmlab run")
}

func (p place) explain(ctx context.Context, c *lab.Cluster, failure lab.Failure) (kept bool) {
	var notes string
	if !p.Stays {
		if notes, kept = supervise.Keep(ctx, c); kept {
			notes += fmt.Sprintf("its $TMPDIR is %s, which goes with: rm -r %s\n", p.tmp(), shell.Join(p.own()))
		}
	}
	notes += supervise.Save(failure.Test, func(folder string) error { return c.SaveFailure(ctx, folder, failure) })
	say("%s", strings.TrimSpace(notes))
	return kept
}
