package change

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
)

// ErrExists is lab.ErrExists.
var ErrExists = errors.New("the lab exists already")

// labelStarting marks the volume that reserves a lab's name while it starts. Its value is the lab's ID.
const labelStarting = "slurmlab.starting"

// startedName matches the names that Start gives. Their owners take no lock.
var startedName = regexp.MustCompile(`^lab-[a-z2-7]{10}$`)

// AwaitKilledUp is for the holder of the name's lock. Whoever else has a claim on a lab of that name held the lock, and so has died in mid-start.
func AwaitKilledUp(ctx context.Context, e *engine.Engine, name string) error {
	parts, err := e.Labelled(ctx, plan.LabelLab+"="+name)
	if err != nil || startedName.MatchString(name) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit(0))
	defer cancel()
	for _, labels := range parts {
		if err := janitor.Settle(ctx, e, plan.Selector(labels[plan.LabelID])); err != nil {
			return fmt.Errorf("remove what an interrupted start of the lab %s left: %w", name, err)
		}
	}
	return nil
}

// ReserveName settles a race with other users and machines, which share no lock with this process but the engine.
func ReserveName(ctx context.Context, e *engine.Engine, p *plan.Lab, report progress.Steps) error {
	waiting, cancel := context.WithTimeout(ctx, startLimit(len(p.Hosts())))
	defer cancel()
	labels := p.Labels()
	labels[labelStarting] = p.ID
	var rival string
	for first := true; ; first = false {
		holder, err := e.ReserveVolume(ctx, "slurmlab."+p.Name+".starting", labels)
		switch {
		case err != nil:
			return err
		case holder[plan.LabelID] == p.ID:
			return errors.Join(clearFailedRival(ctx, e, rival), CheckNameFree(ctx, e, p.Name, p.ID))
		case first:
			report.Step("waiting for another process, which is starting a lab named %s", p.Name)
		}
		rival = holder[plan.LabelID]
		if poll.Pause(waiting, 100*time.Millisecond); waiting.Err() != nil {
			return fmt.Errorf("gave up waiting for another process to start the lab %[1]s: %[2]w; "+
				"if that process is gone, `slurmlab down --name %[1]s` removes what it left", p.Name, waiting.Err())
		}
	}
}

// clearFailedRival is for a rival whose cleanup is under way: that takes the containers first, and then the reservation along with the rest.
func clearFailedRival(ctx context.Context, e *engine.Engine, id string) error {
	if id == "" {
		return nil
	}
	found, err := e.Containers(ctx, plan.Selector(id))
	if err != nil || len(found) > 0 {
		return err
	}
	return hosts.RemoveLabelled(ctx, e, plan.Selector(id))
}

// CheckNameFree returns ErrExists if a lab has the name and is not still starting. own is the ID of the caller's lab, if it has one.
func CheckNameFree(ctx context.Context, e *engine.Engine, name, own string) error {
	parts, err := e.Labelled(ctx, plan.LabelLab+"="+name)
	if err != nil {
		return err
	}
	starting := map[string]bool{own: true}
	for _, labels := range parts {
		starting[labels[labelStarting]] = true
	}
	if slices.ContainsFunc(parts, func(labels platform.Labels) bool {
		return labels[plan.LabelID] == "" || !starting[labels[plan.LabelID]]
	}) {
		return fmt.Errorf("%w: %s", ErrExists, name)
	}
	return nil
}

// FreeReservation ends what ReserveName began.
func FreeReservation(ctx context.Context, e *engine.Engine, id string) error {
	return hosts.RemoveLabelled(ctx, e, labelStarting+"="+id)
}

// Bare returns the ID of the lab with that name if it has parts, but no container and no start under way.
func Bare(ctx context.Context, e *engine.Engine, name string) (id string, err error) {
	parts, err := e.Labelled(ctx, plan.LabelLab+"="+name)
	if len(parts) == 0 || slices.ContainsFunc(parts, func(labels platform.Labels) bool { return labels[plan.LabelHost]+labels[labelStarting] != "" }) {
		return "", err
	}
	return parts[0][plan.LabelID], err
}
