package hostrun

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/leftjobs"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// An Outcome is how a command and its jobs ended.
type Outcome struct {
	// Code is the command's exit code: 128 plus the number of a signal that ended it.
	Code int
	// Stopped is set if the context or Command.Limit ended it.
	Stopped bool
	// Faults fail a command that succeeded: a daemon that died unasked, a missed limit, jobs that outlasted the wait.
	Faults []string
	// Jobs is empty for a lab that stays, unless they were waited for.
	leftjobs.Jobs
}

// ExitCode is what `slurmlab run` ends with.
func (o Outcome) ExitCode() int {
	if o.Code == 0 && len(o.Faults) > 0 {
		return LabFailed
	}
	return o.Code
}

// Run runs a command, watches the lab meanwhile, and waits for the jobs. An error is for a command that did not run.
func (l *Login) Run(ctx context.Context, command Command) (o Outcome, err error) {
	c := l.Cluster
	commands, err := hostcmd.Serve(ctx, c, hostcmd.Options{Folder: l.own, User: l.user, Work: l.work, Hook: command.Hook})
	if err != nil {
		return Outcome{Code: LabFailed}, err
	}
	// After the wait, since this kills an srun that the command left in the background.
	defer func() { _ = commands.Close() }()
	if command.Notes != nil {
		for _, warning := range venv.Check(ctx, c.As(l.user), l.unchecked, commands.InLab(os.Environ())) {
			command.say("%s", warning)
		}
		l.unchecked = nil
	}

	var labFaults []string
	supervisor := supervise.Begin(c, func(fault error) {
		labFaults = append(labFaults, fmt.Sprintf("in the lab %s, %v", c.Name(), fault))
		command.say("%s", labFaults[len(labFaults)-1])
	})
	defer func() {
		if supervisor.End(); o.Code == 0 && len(labFaults) > 0 {
			command.say("the command succeeded, but the lab did not hold")
		}
		o.Faults = append(labFaults, o.Faults...)
	}()
	waiter := leftjobs.Waiter{Cluster: c, Show: func(jobs []lab.JobInfo, remaining time.Duration) {
		command.say("waiting at most %s for:%s", remaining, leftjobs.List(jobs))
	}}
	if l.stays {
		if err := supervisor.Forgive(ctx); err != nil {
			command.say("before this run, %v", err)
		}
		if command.Wait > 0 {
			earlier, _ := waiter.Wait(ctx, 0) // At worst, they are waited for too.
			waiter.Ignored = earlier.Left
		}
	}
	if command.Foreground {
		children, err := newLifeline()
		if err != nil {
			return Outcome{Code: LabFailed}, err
		}
		defer children.close()
		waiter.MaySubmit = children.isHeld
	}
	if o.Code, o.Stopped, err = l.execute(ctx, command, commands); err != nil {
		return o, err
	}
	if command.Ended != nil {
		command.Ended()
	}
	if !l.stays || command.Wait > 0 && o.Code == 0 {
		l.endJobs(ctx, waiter, command, &o)
	}
	return o, nil
}

// endJobs leaves the jobs of a failed command as they are, for the evidence.
func (l *Login) endJobs(ctx context.Context, waiter leftjobs.Waiter, command Command, o *Outcome) {
	c, lasting := l.Cluster, context.WithoutCancel(ctx)
	if o.Code != 0 || isDead(lasting, c) {
		command.Wait = 0
	}
	var err error
	if o.Jobs, err = waiter.Wait(ctx, command.Wait); err != nil && command.Wait > 0 && !l.stays && !isDead(lasting, c) {
		command.say("the controller does not answer, so it is brought back to tell of its jobs")
		reviveController(ctx, c)
		o.Jobs, err = waiter.Wait(ctx, command.Wait)
	}
	fail := func(format string, args ...any) {
		o.Faults = append(o.Faults, fmt.Sprintf(format, args...))
		command.say(format, args...)
	}
	if len(o.Stuck) > 0 {
		command.say("these jobs could not start, and were not waited for:%s", leftjobs.List(o.Stuck))
	}
	switch unfinished := leftjobs.List(o.Unfinished); {
	case err != nil && command.Wait > 0:
		fail("cannot tell whether the jobs have ended (--wait 0 does not ask): %v", err)
	case len(o.Unfinished) == 0:
	case command.Wait == 0:
		command.say("these jobs had not ended, and are cancelled with the lab:%s", unfinished)
	case l.stays:
		fail("these jobs had not ended within --wait %s, and go on in the lab:%s", command.Wait, unfinished)
	default:
		fail("these jobs had not ended, and were cancelled:%s\nGive them more time than --wait %s, or cancel them on purpose with --wait 0.", unfinished, command.Wait)
		leftjobs.Cancel(lasting, c, slices.Concat(o.Stuck, o.Unfinished))
	}
}

func isDead(ctx context.Context, c *lab.Cluster) bool {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	return supervise.IsDeath(c.Health(ctx))
}

// reviveController undoes what the command may have done to it on purpose. The next question shows whether that worked.
func reviveController(ctx context.Context, c *lab.Cluster) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	host := c.Controller()
	daemon := host.Daemon(lab.Slurmctld)
	for _, step := range []func(context.Context) error{host.Resume, host.Rejoin, host.Start, daemon.Resume, daemon.Start} {
		_ = step(ctx)
	}
}
