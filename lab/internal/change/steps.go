package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A step is one part of a procedure.
type step = func(context.Context) error

// inOrder takes steps until one fails.
func inOrder(ctx context.Context, steps ...step) error {
	for _, take := range steps {
		if err := take(ctx); err != nil {
			return err
		}
	}
	return nil
}

// begin is the step that leaves the note.
func begin(l Lab, kind observed.ChangeKind, node string) step {
	return func(ctx context.Context) error {
		return l.Volume.Begin(ctx, observed.Change{Kind: kind, Node: node}, nil)
	}
}

// write is the step that makes p the lab's plan.
func write(l Lab, p *plan.Lab, hosts ...plan.Host) step {
	return func(ctx context.Context) error { return l.Volume.Write(ctx, p, hosts...) }
}

// syncNames is the step that gives every running host the stored plan's users and host names.
func syncNames(l Lab) step {
	return func(ctx context.Context) error { return l.Volume.Sync(ctx, volume.Names) }
}

// needsController is the step that fails unless slurmctld can be asked.
func needsController(l Lab) step {
	return func(ctx context.Context) error {
		err := l.Watch.WhyNotAsk(ctx, plan.Slurmctld)
		if err == nil || ctx.Err() != nil || errors.Is(err, hosts.ErrNoLab) {
			return err
		}
		return fmt.Errorf("%w: bring it back first", err)
	}
}

// journals is note as a step.
func journals(l Lab, kind, host, detail string) step {
	return func(ctx context.Context) error {
		note(ctx, l, kind, host, detail)
		return nil
	}
}

// note adds an event to the journal. It cannot fail the action that it tells of: the lab may have no container left to write with.
func note(ctx context.Context, l Lab, kind, host, detail string) {
	ctx, cancel := uncut(ctx, local.Stretch(10*time.Second))
	defer cancel()
	_ = l.Volume.AddEvent(ctx, kind, host, detail)
}

// uncut is for steps that must not be left half done when the caller gives up.
func uncut(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}

// startLimit is generous: it is for a start that hangs, since one that fails is noticed at once.
func startLimit(hosts int) time.Duration {
	return local.Stretch(2*time.Minute + time.Duration(hosts)*2*time.Second)
}

// labLimit is for starting all of a lab's hosts. A site's database adds a second for each 100 KiB of its dump.
func labLimit(p *plan.Lab) time.Duration {
	if p.Database == nil {
		return startLimit(len(p.Hosts()))
	}
	return startLimit(len(p.Hosts())) + local.Stretch(time.Duration(p.Database.Bytes/(100<<10))*time.Second)
}

// accountsLimit is the further time for making or deleting associations.
func accountsLimit(associations int) time.Duration {
	return local.Stretch(time.Duration(associations) * 100 * time.Millisecond)
}
