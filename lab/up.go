package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// labelStarting marks the volume that reserves a lab's name while it starts. Its value is the lab's ID.
const labelStarting = "slurmlab.starting"

// Up is [Start] for a lab with a name, which outlives this process and stays until [Down].
// For an existing lab of that name it returns [ErrExists], and [Cluster.Repair] brings that back. It only replaces
// a dead autoscaler, and gives a lab that has lost every container a stopped one, so that [Attach] finds it.
// If another process is starting one, it first waits to see whether that succeeds.
func Up(ctx context.Context, name string, cfg Config) (*Cluster, error) {
	if _, err := cfg.resolve(); err != nil {
		return nil, err
	}
	e, err := connectFor(ctx, name)
	if err != nil {
		return nil, err
	}
	unlock, err := volume.LockName(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()

	if err := awaitKilledUp(ctx, e, name); err != nil {
		return nil, err
	}
	// Asked now as well, so that no image is built for nothing.
	if err := checkNameFree(ctx, e, name, ""); err != nil {
		return nil, err
	}
	c, err := start(ctx, name, cfg, func(p *plan.Lab) error { return reserveName(ctx, e, p, newProgress(cfg.Progress)) })
	if err != nil {
		return nil, err
	}
	// The reservation goes first: a process that is killed between the two must not leave it behind.
	if err = hosts.RemoveLabelled(ctx, e, labelStarting+"="+c.plan().ID); err == nil {
		err = c.Keep(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// startedName matches the names that Start gives. Their owners take no lock.
var startedName = regexp.MustCompile(`^lab-[a-z2-7]{10}$`)

// awaitKilledUp is for the holder of the name's lock. Whoever else has a claim on a lab of that name held the lock, and so has died in mid-start.
func awaitKilledUp(ctx context.Context, e *engine.Engine, name string) error {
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

// checkNameFree returns ErrExists if a lab has the name and is not still starting. own is the ID of the caller's lab, if it has one.
func checkNameFree(ctx context.Context, e *engine.Engine, name, own string) error {
	parts, err := e.Labelled(ctx, plan.LabelLab+"="+name)
	if err != nil {
		return err
	}
	starting := map[string]bool{own: true}
	for _, labels := range parts {
		starting[labels[labelStarting]] = true
	}
	if slices.ContainsFunc(parts, func(labels engine.Labels) bool { return labels[plan.LabelID] == "" || !starting[labels[plan.LabelID]] }) {
		return cmp.Or(restoreContainer(ctx, e, name, parts), reviveAutoscaler(ctx, name), fmt.Errorf("%w: %s", ErrExists, name))
	}
	return nil
}

// restoreContainer is for the holder of the name's lock.
func restoreContainer(ctx context.Context, e *engine.Engine, name string, parts []engine.Labels) error {
	for _, labels := range parts {
		if labels[plan.LabelHost] != "" || labels[labelStarting] != "" {
			return nil
		}
	}
	err := newCluster(e, &plan.Lab{Name: name, ID: parts[0][plan.LabelID]}).hosts.Restore(ctx, volume.PlanFile)
	if errors.Is(err, ErrNoLab) {
		return nil // Only Down has a use for what is left.
	}
	return err
}

// reviveAutoscaler gives a running lab a new autoscaler, if it needs one and its own has died.
func reviveAutoscaler(ctx context.Context, name string) error {
	c, err := Attach(ctx, name)
	if err != nil {
		return nil //nolint:nilerr // A lab that cannot be attached to has nothing to scale.
	}
	return errors.Join(c.ensureAutoscaler(ctx), c.Close())
}

// reserveName settles a race with other users and machines, which share no lock with this process but the engine.
func reserveName(ctx context.Context, e *engine.Engine, p *plan.Lab, report progress) error {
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
			return errors.Join(clearFailedRival(ctx, e, rival), checkNameFree(ctx, e, p.Name, p.ID))
		case first:
			report.step("waiting for another process, which is starting a lab named %s", p.Name)
		}
		rival = holder[plan.LabelID]
		select {
		case <-time.After(100 * time.Millisecond):
		case <-waiting.Done():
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
