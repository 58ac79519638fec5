package autoscale

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// A stepError is something that the autoscaler tried to do and could not.
type stepError struct{ error }

func (l *Loop) perform(ctx context.Context, p *plan.Lab, tasks []elastic.Task) error {
	// A new launch is a new machine, with all its GPUs.
	for _, task := range tasks {
		if len(p.TakenGPUs[task.Node.Name]) > 0 && slices.Contains(task.Steps, elastic.Step{Verb: elastic.Create}) {
			p = p.Clone()
			delete(p.TakenGPUs, task.Node.Name)
			if err := l.Volume.Write(ctx, p); err != nil {
				return err
			}
		}
	}
	var all errgroup.Group
	all.SetLimit(l.Lab.Hosts.AtOnce())
	for _, task := range tasks {
		all.Go(func() error { return l.performTask(ctx, p, task) })
	}
	return all.Wait()
}

func (l *Loop) performTask(ctx context.Context, p *plan.Lab, task elastic.Task) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A task that has begun is finished, so that an autoscaler that hands over leaves no half-made container.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(time.Minute))
	defer cancel()
	for _, step := range task.Steps {
		l.log.once(fmt.Sprintf("%s: %s", task.Node.Name, step.Verb))
		err := l.takeStep(ctx, p, task, step)
		if err != nil && step.Verb == elastic.Create {
			task.Steps = task.Abandon(strings.Join(strings.Fields(err.Error()), " "))
			return l.performTask(ctx, p, task)
		}
		if err != nil {
			return &stepError{fmt.Errorf("%s %s: %w", step.Verb, task.Node.Name, err)}
		}
	}
	return nil
}

func (l *Loop) takeStep(ctx context.Context, p *plan.Lab, task elastic.Task, step elastic.Step) error {
	name := task.Node.Name
	h := p.Host(name, plan.Launch{PoolID: task.Launch, Resumed: task.Node.Power == elastic.PoweringUp})
	update := func(settings ...string) error { return l.Lab.Slurm.UpdateNodes(ctx, []string{name}, settings...) }
	switch step.Verb {
	case elastic.NoteRequested:
		return l.Volume.AddLaunch(ctx, h)
	case elastic.Create:
		return change.Launch(ctx, l.Lab, p, change.Beforehand, h)
	case elastic.Remove:
		if err := l.Lab.Hosts.Remove(ctx, name); err != nil {
			return err
		}
		return l.Volume.AddEvent(ctx, journal.Removed, name, task.Launch)
	case elastic.MarkDown:
		return update("State=DOWN", fmt.Sprintf("Reason=%.300s", step.Text))
	case elastic.MarkUp:
		return update("State=RESUME")
	case elastic.PowerDown:
		return update("State=POWER_DOWN_FORCE")
	case elastic.PowerUp:
		return update("State=POWER_UP")
	default:
		return l.Volume.AddEvent(ctx, string(step.Verb), name, strings.TrimSpace(task.Launch+" "+step.Text))
	}
}
