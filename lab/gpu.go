package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A GPU is one fake GPU of a node.
type GPU struct {
	node  *Container
	index int
}

// GPU returns the node's GPU behind /dev/tty<index>.
func (c *Container) GPU(index int) *GPU { return &GPU{c, index} }

// Take makes the GPU fail: it leaves /dev and the node's gres.conf, and slurmd restarts, as it would find a real node
// whose card is gone. Take returns when Slurm has drained the node for it. Running jobs go on.
func (g *GPU) Take(ctx context.Context) error {
	if err := g.setTaken(ctx, true); err != nil {
		return fmt.Errorf("take GPU %d from %s: %w", g.index, g.node.name, err)
	}
	return nil
}

// Return undoes Take. With the last of its GPUs back, the node is resumed, unless it was drained for another reason.
func (g *GPU) Return(ctx context.Context) error {
	if err := g.setTaken(ctx, false); err != nil {
		return fmt.Errorf("return GPU %d to %s: %w", g.index, g.node.name, err)
	}
	return nil
}

func (g *GPU) setTaken(ctx context.Context, taken bool) error {
	c, name := g.node.cluster, g.node.name
	return c.changing(ctx, func(p *plan.Lab) error {
		if err := g.check(ctx, p, taken); err != nil || !taken && !slices.Contains(p.TakenGPUs[name], g.index) {
			return err
		}
		if err := c.requireController(ctx); err != nil {
			return err
		}
		if err := c.store.Begin(ctx, observed.Change{Kind: observed.ChangeGPUs, Node: name}, nil); err != nil {
			return err
		}
		p.SetGPUTaken(name, g.index, taken)
		if err := c.store.Write(ctx, p); err != nil {
			return err
		}
		kind := journal.GPUReturned
		if taken {
			kind = journal.GPUTaken
		}
		c.journal(ctx, kind, name, strconv.Itoa(g.index))
		if err := c.settleGPUs(ctx, name); err != nil {
			return err
		}
		return c.store.End(ctx)
	})
}

// check passes if the node has that GPU, and can tell Slurm of a change.
func (g *GPU) check(ctx context.Context, p *plan.Lab, taken bool) error {
	found, err := g.node.cluster.hosts.Find(ctx, g.node.name)
	if err != nil {
		return err
	}
	if !slices.Contains(plan.Names(p.Hosts()), found.Name) {
		return errors.New("it was started on demand: use a node that is always up")
	}
	h, err := g.node.cluster.planRunning(ctx, found.Name)
	switch count := h.Group.GPUs.Total(); {
	case err != nil:
		return err
	case count == 0:
		return errors.New("it has no GPU")
	case g.index < 0 || g.index >= count:
		return fmt.Errorf("its GPUs are 0 to %d", count-1)
	case taken && h.SharesGPUs() && len(p.TakenGPUs[h.Name]) == count-1 && !slices.Contains(p.TakenGPUs[h.Name], g.index):
		return errors.New("it is the node's last, and a slurmd with shards or MPS does not start without a GPU")
	case found.State != observed.Running:
		return fmt.Errorf("it is %s", found.State)
	case found.Isolated:
		return errors.New("it is isolated")
	}
	return nil
}

// planRunning plans a host as it was launched, which its group may no longer say.
func (c *core) planRunning(ctx context.Context, name string) (plan.Host, error) {
	stored, err := c.store.ReadAll(ctx)
	if err != nil {
		return plan.Host{}, err
	}
	specs, err := c.latestSpecs(ctx, stored)
	return stored.Plan.Host(name, stored.LaunchOf(name, specs[name])), err
}

// settleGPUs gives a node the GPUs that the plan gives it, and has Slurm see that.
func (c *core) settleGPUs(ctx context.Context, name string) error {
	h, err := c.planRunning(ctx, name)
	if err != nil {
		return err
	}
	if err := c.store.WriteHosts(ctx, c.plan(), h); err != nil {
		return err
	}
	// One that has gone down since takes its GPUs when it starts.
	if found, err := c.hosts.Find(ctx, name); err != nil || found.State == observed.Stopped {
		return ctx.Err()
	}
	if err := errors.Join(c.store.PlaceGPUs(ctx, name), c.store.Control(ctx, volume.Stop, name, plan.Slurmd)); err != nil {
		return err
	}
	if err := c.startDaemons(ctx, name, plan.Slurmd); err != nil {
		return err
	}
	lacksOne := len(c.plan().TakenGPUs[name]) > 0
	return c.wait(ctx, "Slurm to count the GPUs", logsOfNode(name), func(ctx context.Context) error {
		node, err := c.polledNode(ctx, name)
		switch {
		case err != nil:
			return err
		case lacksOne && !node.Is(slurm.Drain), !lacksOne && node.Is(slurm.Invalid):
			return errors.New(node.String())
		case !lacksOne && node.Is(slurm.Drain) && strings.HasPrefix(node.Reason, "gres/gpu"):
			// Slurm never ends a drain by itself.
			return errors.Join(c.updateNodes(ctx, []string{name}, "State=UNDRAIN"), errors.New(node.String()))
		case !lacksOne && node.Is(slurm.NotResponding): // as it is after a drain, until it has answered a ping
			return errors.New(node.String())
		}
		return nil
	})
}
