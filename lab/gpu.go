package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/change"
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
	c := g.node.cluster
	return c.failed(fmt.Sprintf("take GPU %d from %s", g.index, g.node.name), change.SetGPUTaken(ctx, c.lab, g.node.name, g.index, true))
}

// Return undoes Take. With the last of its GPUs back, the node is resumed, unless it was drained for another reason.
func (g *GPU) Return(ctx context.Context) error {
	c := g.node.cluster
	return c.failed(fmt.Sprintf("return GPU %d to %s", g.index, g.node.name), change.SetGPUTaken(ctx, c.lab, g.node.name, g.index, false))
}
