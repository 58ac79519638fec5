package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Faults, and their ends, take no lock: a test may want one in the middle of a change.

// A Fault is something that is done to one host, or that undoes it. lab.Container describes each.
type Fault struct {
	// done is the journal's word for it.
	done string
	do   func(context.Context, Lab, observed.Host) error
}

// The faults.
var (
	StopHost    = Fault{journal.Stopped, stop}
	KillHost    = Fault{journal.Killed, kill}
	StartHost   = Fault{journal.Started, start}
	MayRestart  = Fault{"restarted", mayStart}
	PauseHost   = Fault{journal.Paused, pause}
	ResumeHost  = Fault{journal.Resumed, resume}
	IsolateHost = Fault{journal.Isolated, isolate}
	RejoinHost  = Fault{journal.Rejoined, rejoin}
)

// On does it to a host.
func (f Fault) On(ctx context.Context, l Lab, host string) error {
	h, err := l.Hosts.Find(ctx, host)
	if err != nil {
		return err
	}
	if h.Role == plan.RolePack {
		return fmt.Errorf("%s is not a host: name one of those in it", host)
	}
	if err := f.do(ctx, l, h); err != nil {
		return fmt.Errorf("%s could not be %s: %w", host, f.done, err)
	}
	return nil
}

func stop(ctx context.Context, l Lab, h observed.Host) error {
	return takeDown(ctx, l, h, journal.Stopped, l.Hosts.Stop)
}

func kill(ctx context.Context, l Lab, h observed.Host) error {
	if err := takeDown(ctx, l, h, journal.Killed, l.Hosts.Kill); err != nil || h.Role != plan.RoleController || h.State == observed.Stopped {
		return err
	}
	l.Volume.MendState(ctx, plan.Without([]string{plan.Controller, plan.Backup}, []string{h.Name})[0])
	return nil
}

func takeDown(ctx context.Context, l Lab, h observed.Host, kind string, end func(context.Context, observed.Host) error) error {
	if h.State == observed.Stopped {
		return nil
	}
	if h.State == observed.Paused {
		// A kill leaves it frozen, unless no other container is left to write the journal.
		if _, err := l.Hosts.QueryHost(ctx); kind == journal.Stopped || errors.Is(err, hosts.ErrAllStopped) {
			if err := l.Hosts.Resume(ctx, h); err != nil {
				return err
			}
		}
	}
	// The entry comes before the halt, so that no watcher takes that for a death.
	// The host writes it itself if it can, because any other may be halting at the same moment.
	own, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	if err := l.Volume.AddOwnEvent(own, kind, h.Name); err != nil {
		note(ctx, l, kind, h.Name, "")
	}
	return end(ctx, h)
}

func start(ctx context.Context, l Lab, h observed.Host) error {
	if h.State == observed.Paused {
		return errors.New("it is paused: resume it")
	}
	p, err := readPlan(ctx, l)
	switch {
	case err != nil:
		return err
	case h.State == observed.Running:
		return startDaemons(ctx, l, p, h.Name, p.DaemonsOf(h.Role)...)
	}
	return startHost(ctx, l, p, h)
}

var errStopped = errors.New("it is stopped")

func pause(ctx context.Context, l Lab, h observed.Host) error {
	switch h.State {
	case observed.Paused:
		return nil
	case observed.Stopped:
		return errStopped
	}
	note(ctx, l, journal.Paused, h.Name, "")
	return l.Hosts.Pause(ctx, h)
}

func resume(ctx context.Context, l Lab, h observed.Host) error {
	switch h.State {
	case observed.Running:
		return nil
	case observed.Stopped:
		return errStopped
	}
	if err := l.Hosts.Resume(ctx, h); err != nil {
		return err
	}
	return catchUp(ctx, l, h.Name, journal.Resumed)
}

func isolate(ctx context.Context, l Lab, h observed.Host) error {
	if h.Isolated {
		return nil
	}
	if h.Packed() {
		return errors.New("isolate needs a container of its own, and this host shares one, and its address: leave out compact or per_container")
	}
	p, err := readPlan(ctx, l)
	if err != nil {
		return err
	}
	note(ctx, l, journal.Isolated, h.Name, "")
	return l.Hosts.Isolate(ctx, p, h)
}

func rejoin(ctx context.Context, l Lab, h observed.Host) error {
	if !h.Isolated {
		return nil
	}
	p, err := readPlan(ctx, l)
	if err != nil {
		return err
	}
	if err := l.Hosts.Rejoin(ctx, p, h); err != nil {
		return err
	}
	if h.State != observed.Running {
		note(ctx, l, journal.Rejoined, h.Name, "")
		return nil
	}
	return catchUp(ctx, l, h.Name, journal.Rejoined)
}

// catchUp gives a host that is back the users and host names that it missed, or that Docker took from /etc/hosts.
func catchUp(ctx context.Context, l Lab, host, kind string) error {
	note(ctx, l, kind, host, "")
	if err := l.Volume.SyncOn(ctx, host, volume.Names); err != nil {
		return err
	}
	return recallNow(ctx, l, host)
}

// ControlDaemon acts on one daemon. A start returns when the daemon serves.
func ControlDaemon(ctx context.Context, l Lab, verb volume.Verb, host, daemon string) error {
	if verb == volume.Start {
		p, err := readPlan(ctx, l)
		if err != nil {
			return err
		}
		return startDaemons(ctx, l, p, host, daemon)
	}
	if err := l.Volume.Control(ctx, verb, host, daemon); err != nil || verb != volume.Resume {
		return err
	}
	return recallNow(ctx, l, host)
}
