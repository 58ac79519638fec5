package lab

import (
	"cmp"
	"context"
)

// notResponding is Slurm's own reason for a silent node. ReturnToService=1 knows it by these words.
const notResponding = "Not responding"

// reportLostJobs marks a stopped node down if Slurm still has jobs on it, as an outage as long as a real reboot would.
// A container is back so soon that Slurm would take a young job for one still on its way there, and leave it RUNNING.
func (c *core) reportLostJobs(ctx context.Context, name string) error {
	if !c.controllerAnswers(ctx) {
		return nil
	}
	node, err := c.polledNode(ctx, name)
	// A controller that cannot be asked must not keep a node from starting.
	if err != nil || !node.Is(NodeAllocated) && !node.Is(NodeMixed) {
		return ctx.Err()
	}
	// The jobs of a node that is powering up have yet to begin.
	if node.Is(NodePoweringUp) {
		return nil
	}
	return c.markDown(ctx, name, cmp.Or(node.Reason, notResponding))
}

// recall has Slurm ask a node to register now, if it gave up on the node and would take it back.
// Left alone, it asks a DOWN node only with every 20th round of pings.
func (c *core) recall(ctx context.Context, name string) error {
	returns := cmp.Or(c.blueprint().slurmSettings().Get("ReturnToService"), "0") != "0"
	if !returns || !c.answers(ctx, name, Slurmd) || !c.controllerAnswers(ctx) {
		return ctx.Err()
	}
	// The node is back whatever the controller says, and may have registered by itself since.
	if node, err := c.polledNode(ctx, name); err == nil && node.Is(NodeDown) && !node.Is(NodeDrain) && node.Reason == notResponding {
		_, _ = c.query(ctx, "scontrol", "update", "NodeName="+name, "State=RESUME")
	}
	return ctx.Err()
}
