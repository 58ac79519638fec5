package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// poolTick is how often the keeper looks for what no event tells of, such as a lost container.
const poolTick = 2 * time.Second

var errNoPools = errors.New("the lab has no elastic group")

// keepPools reconciles until ctx ends, the lab is gone, or it has no elastic group left. It calls resign once, at its end.
func (c *core) keepPools(ctx context.Context, resign func()) {
	defer resign()
	complaint := ""
	for ctx.Err() == nil {
		s, plan, err := c.lookAtPools(ctx)
		if err == nil && c.renewHardware(ctx, s) {
			continue
		}
		if err == nil && (len(plan.Tasks) > 0 || !s.blueprint.hasPools()) {
			if err = c.reconcile(ctx, resign); err == nil {
				continue
			}
			if _, failedStep := errors.AsType[*stepError](err); failedStep && err.Error() != complaint && ctx.Err() == nil {
				complaint = err.Error()
				c.record(ctx, EventKeeperError, "", complaint)
			}
		}
		if errors.Is(err, ErrNoLab) || errors.Is(err, errNoPools) || errors.Is(err, errClosed) {
			return
		}
		pause := min(cmp.Or(plan.Recheck, poolTick), poolTick)
		// A wait on the journal would end at once after a step that failed and wrote to it.
		if err != nil || c.awaitJournal(ctx, s.journalSize, pause) != nil {
			rest(ctx, poolTick/4)
		}
	}
}

func rest(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}

// lookAtPools holds no lock while it asks Slurm, which may be slow to answer.
func (c *core) lookAtPools(ctx context.Context) (survey, elastic.Plan, error) {
	// There is nothing to see in the middle of an Apply or a Reset.
	unlock, err := lockChanges(ctx, c.blueprint().ID)
	if err != nil {
		return survey{}, elastic.Plan{}, err
	}
	unlock()
	s, err := c.survey(ctx)
	if err != nil {
		return s, elastic.Plan{}, err
	}
	return s, elastic.Decide(s.world()), nil
}

// reconcile looks again and acts, while nothing else can change the lab. No step waits for a node to boot.
func (c *core) reconcile(ctx context.Context, resign func()) error {
	unlock, err := lockChanges(ctx, c.blueprint().ID)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := c.survey(ctx)
	if err != nil {
		return err
	}
	tasks := elastic.Decide(s.world()).Tasks
	if len(tasks) == 0 && !s.blueprint.hasPools() {
		resign() // Under the lock, so that the next change sees that it must start a keeper.
		return errNoPools
	}
	var all errgroup.Group
	all.SetLimit(max(8, 2*c.engine.Info.CPUs))
	for _, task := range tasks {
		all.Go(func() error { return c.perform(ctx, s, task) })
	}
	return all.Wait()
}

// awaitJournal returns when the journal is no longer of that size, the keeper is woken, or the time is up.
func (c *core) awaitJournal(ctx context.Context, size int, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit+local.Stretch(5*time.Second))
	defer cancel()
	// The pipe is open before the size is read, so no word is missed.
	const await = `[[ -p $DATA/wake ]] && exec 3<>"$DATA/wake" || exit
		[[ $(stat -c %s "$DATA/events") != "$1" ]] || read -rt "$2" -u 3 || true`
	_, err := c.query(ctx, script(await, strconv.Itoa(size), fmt.Sprintf("%.3f", limit.Seconds()+0.001))...)
	return err
}

// A stepError is something that the keeper tried to do and could not.
type stepError struct{ error }

func (c *core) perform(ctx context.Context, s survey, task elastic.Task) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A task that has begun is finished, so that a keeper that hands over leaves no half-made container.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(time.Minute))
	defer cancel()
	for _, step := range task.Steps {
		err := c.takeStep(ctx, s, task, step)
		if err != nil && step.Verb == elastic.Create {
			task.Steps = task.Abandon(strings.Join(strings.Fields(err.Error()), " "))
			return c.perform(ctx, s, task)
		}
		if err != nil {
			return &stepError{fmt.Errorf("%s %s: %w", step.Verb, task.Node.Name, err)}
		}
	}
	return nil
}

func (c *core) takeStep(ctx context.Context, s survey, task elastic.Task, step elastic.Step) error {
	name := task.Node.Name
	update := func(settings ...string) error {
		_, err := c.query(ctx, append([]string{"scontrol", "update", "NodeName=" + name}, settings...)...)
		return err
	}
	switch step.Verb {
	case elastic.NoteRequested:
		spec, _ := json.Marshal(s.blueprint.poolOf(name)) // It has only plain data.
		_, err := c.feed(ctx, spec, script(`cat >"$LAUNCHES/$3.json" && record "$@"`, elastic.KindRequested, name, task.Launch)...)
		return err
	case elastic.Create:
		h := host{
			name: name, role: RoleNode, group: s.blueprint.poolOf(name),
			poolLaunch: task.Launch, resumed: task.Node.Power == elastic.PoweringUp,
		}
		if err := c.putPlan(ctx, planFolder+"/hosts/"+name, s.blueprint.hostFiles(h)); err != nil {
			return err
		}
		return c.engine.Run(ctx, s.blueprint.containerSpec(h))
	case elastic.Remove:
		c.sessions.drop(name)
		if err := c.engine.Remove(ctx, cmp.Or(s.containers[name].ID, s.blueprint.containerName(name))); err != nil {
			return err
		}
		return c.note(ctx, elastic.KindRemoved, name, task.Launch)
	case elastic.MarkDown:
		return update("State=DOWN", fmt.Sprintf("Reason=%.300s", step.Text))
	case elastic.MarkUp:
		return update("State=RESUME")
	case elastic.PowerDown:
		return update("State=POWER_DOWN_FORCE")
	case elastic.PowerUp:
		return update("State=POWER_UP")
	default:
		return c.note(ctx, string(step.Verb), name, strings.TrimSpace(task.Launch+" "+step.Text))
	}
}

// note is record for an entry on which later decisions rest.
func (c *core) note(ctx context.Context, kind, node, detail string) error {
	_, err := c.query(ctx, script(`record "$@"`, kind, node, detail)...)
	return err
}

// poolOf is the elastic group that a node is in, or the zero group.
func (b *blueprint) poolOf(node string) NodeGroup {
	for _, group := range b.pools() {
		if slices.Contains(group.hostNames(), node) {
			return b.asKnown(node, group)
		}
	}
	return NodeGroup{}
}

// replaceable reports whether the keeper will deal with the loss of a container.
func (c *core) replaceable(ctx context.Context, name string) bool {
	if !c.keeper().Running {
		return false
	}
	b, err := c.reload(ctx)
	return err == nil && b.poolOf(name).elastic()
}
