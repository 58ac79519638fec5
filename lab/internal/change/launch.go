package change

import (
	"context"
	"errors"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A Delivery says how the plans of new hosts, for which they wait, get to the volume.
type Delivery int

// The ways of delivery.
const (
	// Stored is for hosts whose plans are there already.
	Stored Delivery = iota
	// Beforehand is for a lab that has a host running to write them with.
	Beforehand
	// throughFirst is for a new lab: its whole plan goes in through the first container.
	throughFirst
)

// Launch is the one way in which hosts come to exist. It does not wait for their daemons.
func Launch(ctx context.Context, l Lab, p *plan.Lab, delivery Delivery, hosts ...plan.Host) (err error) {
	var firstPlan []byte
	switch delivery {
	case Stored:
	case Beforehand:
		err = l.Volume.WriteHosts(ctx, p, hosts...)
	case throughFirst:
		firstPlan, err = volume.FirstPlan(p, hosts)
	}
	if err != nil {
		return err
	}
	return l.Hosts.Make(ctx, p, p.Containers(hosts...), firstPlan)
}

// endLaunches removes these nodes. Their logs stay.
func endLaunches(ctx context.Context, l Lab, names []string) error {
	if len(names) == 0 {
		return nil
	}
	if err := l.Hosts.Remove(ctx, names...); err != nil {
		return err
	}
	stored, err := l.Volume.ReadAll(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if launch := stored.LatestLaunch(name); launch.ID != "" && launch.Removed.IsZero() {
			err = errors.Join(err, l.Volume.AddEvent(ctx, journal.Removed, name, launch.ID))
		}
	}
	return errors.Join(err, l.Volume.Forget(ctx, names...))
}

// startHost starts one that is stopped, and returns when its daemons serve.
func startHost(ctx context.Context, l Lab, p *plan.Lab, h observed.Host) error {
	if err := mayStart(ctx, l, h); err != nil {
		return err
	}
	if h.Role == plan.RoleNode {
		if err := reportLostJobs(ctx, l, h.Name); err != nil {
			return err
		}
	}
	if err := l.Hosts.Start(ctx, h); err != nil {
		return err
	}
	note(ctx, l, journal.Started, h.Name, "")
	return awaitStarted(ctx, l, p, h.Name, p.DaemonsOf(h.Role)...)
}

func mayStart(ctx context.Context, l Lab, h observed.Host) error {
	// Slurm's daemons cannot open their ports on a host with no address but loopback's.
	if h.Isolated && h.Role != plan.RoleLogin {
		return errors.New("it is isolated: rejoin it first")
	}
	return l.Hosts.CheckStart(ctx)
}

// startDaemons starts those that are down, in order, and returns when they all serve.
func startDaemons(ctx context.Context, l Lab, p *plan.Lab, host string, daemons ...string) error {
	for _, daemon := range daemons {
		if err := l.Volume.Control(ctx, volume.Start, host, daemon); err != nil {
			return err
		}
		if err := awaitStarted(ctx, l, p, host, daemon); err != nil {
			return err
		}
		if daemon == plan.Munged {
			if err := recall(ctx, l, p, host); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitStarted waits for daemons that have run before, and gives them what an interruption may have left them without.
func awaitStarted(ctx context.Context, l Lab, p *plan.Lab, host string, daemons ...string) error {
	for _, daemon := range daemons {
		if daemon == plan.Slurmdbd {
			if err := l.Volume.LoadDatabase(ctx, p); err != nil {
				return err
			}
		}
		if err := l.Watch.AwaitServing(ctx, p, host, daemon); err != nil {
			return err
		}
	}
	if slices.Contains(daemons, plan.Slurmctld) {
		return catchUpOnBoots(ctx, l, host)
	}
	return nil
}
