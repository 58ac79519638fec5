package lab

import (
	"cmp"
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// notResponding is Slurm's own reason for a silent node. ReturnToService=1 knows it by these words.
const notResponding = "Not responding"

// reportLostJobs marks a stopped node down if Slurm still has jobs on it, as an outage as long as a real reboot would.
// A container is back so soon that Slurm would take a young job for one still on its way there, and leave it RUNNING.
func (c *core) reportLostJobs(ctx context.Context, name string) error {
	if !c.canAskController(ctx) {
		return nil
	}
	node, err := c.polledNode(ctx, name)
	// A controller that cannot be asked must not keep a node from starting.
	if err != nil || !node.Is(slurm.Allocated) && !node.Is(slurm.Mixed) {
		return ctx.Err()
	}
	// The jobs of a node that is powering up have yet to begin.
	if node.Is(slurm.PoweringUp) {
		return nil
	}
	return c.markDown(ctx, name, cmp.Or(node.Reason, notResponding))
}

// recall has Slurm ask nodes to register now, if it gave up on them and would take them back: the host itself,
// or every node if the host is a controller. Left alone, it asks a DOWN node only with every 20th round of pings.
func (c *core) recall(ctx context.Context, host string) error {
	all := host == plan.Controller || host == plan.Backup
	returns := cmp.Or(c.plan().SlurmSettings().Get("ReturnToService"), "0") != "0"
	if !returns || !all && !c.answers(ctx, host, plan.Slurmd) || !c.canAskController(ctx) {
		return ctx.Err()
	}
	// The host is back whatever the controller says, and a node may have registered by itself since.
	nodes, _ := c.nodeStates.Get(ctx)
	for _, node := range nodes {
		givenUp := node.Is(slurm.Down) && !node.Is(slurm.Drain) && node.Reason == notResponding
		if givenUp && (all || node.Name == host) && c.answersWithMunged(ctx, node.Name, plan.Slurmd) {
			_ = c.updateNodes(ctx, []string{node.Name}, "State=RESUME")
		}
	}
	return ctx.Err()
}

// canAskController reports whether a query would be answered, which takes a munged at each end.
func (c *core) canAskController(ctx context.Context) bool {
	if !c.answersWithMunged(ctx, plan.Controller, plan.Slurmctld) &&
		(!c.plan().Config.BackupController || !c.answersWithMunged(ctx, plan.Backup, plan.Slurmctld)) {
		return false
	}
	asker, err := c.hosts.QueryHost(ctx)
	return err == nil && c.answers(ctx, asker, plan.Munged)
}

func (c *core) answersWithMunged(ctx context.Context, host, daemon string) bool {
	return c.answers(ctx, host, daemon) && c.answers(ctx, host, plan.Munged)
}
