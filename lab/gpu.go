package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	return c.changing(ctx, func(b *blueprint) error {
		h, err := g.host(ctx, b)
		if err != nil {
			return err
		}
		before := b.TakenGPUs[name]
		if !taken && !slices.Contains(before, g.index) {
			return nil
		}
		if err := c.requireController(ctx); err != nil {
			return err
		}
		after, kind := slices.DeleteFunc(slices.Clone(before), func(index int) bool { return index == g.index }), EventGPUReturned
		if taken {
			after, kind = append(after, g.index), EventGPUTaken
		}
		if b.TakenGPUs == nil {
			b.TakenGPUs = map[string][]int{}
		}
		b.TakenGPUs[name] = after
		if err := c.publish(ctx, b); err != nil {
			return err
		}
		if err := c.putHostPlan(ctx, b, h); err != nil {
			return err
		}
		c.record(ctx, kind, name, strconv.Itoa(g.index))
		if _, err := c.rootOn(ctx, name, script(`"$LIB/sync" files && load_host && . "$LIB/gpus.sh" && place_gpus`)...); err != nil {
			return err
		}
		if err := g.node.Daemon(Slurmd).Restart(ctx); err != nil {
			return err
		}
		if len(after) > 0 {
			return c.WaitNode(ctx, name, NodeDrain)
		}
		return c.resumeAfterGPUFault(ctx, name)
	})
}

// host returns the plan of the GPU's node, if the node has that GPU and can tell Slurm of a change.
func (g *GPU) host(ctx context.Context, b *blueprint) (host, error) {
	info, err := g.node.cluster.container(ctx, g.node.name)
	if err != nil {
		return host{}, err
	}
	hosts := b.hosts()
	i := slices.IndexFunc(hosts, func(h host) bool { return h.name == info.Name })
	if i < 0 {
		return host{}, errors.New("it was started on demand: use a node that is always up")
	}
	switch count := hosts[i].group.GPUs.total(); {
	case count == 0:
		return host{}, errors.New("it has no GPU")
	case g.index < 0 || g.index >= count:
		return host{}, fmt.Errorf("its GPUs are 0 to %d", count-1)
	case info.State != ContainerRunning:
		return host{}, fmt.Errorf("it is %s", info.State)
	case info.Isolated:
		return host{}, errors.New("it is isolated")
	}
	return hosts[i], nil
}

// resumeAfterGPUFault does what an administrator must: Slurm never ends a drain by itself.
func (c *core) resumeAfterGPUFault(ctx context.Context, name string) error {
	return c.wait(ctx, "Slurm to accept the GPUs", logsOfNode(name), func(ctx context.Context) error {
		node, err := c.polledNode(ctx, name)
		switch {
		case err != nil:
			return err
		case node.Is(NodeInvalid):
			return errors.New(node.describe())
		case node.Is(NodeDrain) && strings.HasPrefix(node.Reason, "gres/gpu"):
			_, err = c.query(ctx, "scontrol", "update", "NodeName="+name, "State=UNDRAIN")
		}
		return err
	})
}
