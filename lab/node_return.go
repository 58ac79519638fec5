package lab

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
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

// endLostJobs does what reportLostJobs could not: for the nodes that the engine restarted, or that started
// while no controller answered.
func (c *core) endLostJobs(ctx context.Context) error {
	if !c.canAskController(ctx) {
		return ctx.Err()
	}
	var jobs []JobInfo
	err := c.wait(ctx, "Slurm's queue", logsOfDaemon(plan.Slurmctld), func(ctx context.Context) (err error) {
		jobs, err = readJobs(ctx, c.query)
		return err
	})
	if err != nil {
		return err
	}
	jobsOn := map[string][]JobInfo{}
	for _, job := range jobs {
		if job.State == Running || job.State == Suspended {
			for _, node := range job.Nodes {
				jobsOn[node] = append(jobsOn[node], job)
			}
		}
	}
	if len(jobsOn) == 0 {
		return nil
	}
	hosts, err := c.hosts.List(ctx)
	if err != nil {
		return err
	}
	var all errgroup.Group
	all.SetLimit(c.hosts.AtOnce())
	for _, h := range hosts {
		if h.State == observed.Running && len(jobsOn[h.Name]) > 0 {
			all.Go(func() error { return c.endLostJobsOn(ctx, h.Name, jobsOn[h.Name]) })
		}
	}
	return all.Wait()
}

func (c *core) endLostJobsOn(ctx context.Context, name string, jobs []JobInfo) error {
	since := map[string]time.Time{}
	for _, job := range jobs {
		start := job.Start
		// Within the second of a boot, only a missing script shows which came first: any other job may have no process.
		if job.Fields.Get("BatchFlag") == "0" || job.Fields.Get("BatchHost") != name {
			start = start.Add(time.Second)
		}
		since[job.Fields.Get("JobID")] = start
	}
	lost, err := c.store.LostJobs(ctx, name, since)
	if err != nil || len(lost) == 0 {
		return err
	}
	if len(lost) == len(jobs) {
		node, err := c.polledNode(ctx, name)
		if err != nil {
			return err
		}
		return cmp.Or(c.markDown(ctx, name, cmp.Or(node.Reason, notResponding)), c.recall(ctx, name))
	}
	// The node has begun other jobs since, which must not go down with these.
	for _, job := range jobs {
		id, end := job.Fields.Get("JobID"), []string{"scancel"}
		if !slices.Contains(lost, id) {
			continue
		}
		if job.Fields.Get("BatchFlag") != "0" && job.Fields.Get("Requeue") != "0" {
			end = []string{"scontrol", "requeue"}
		}
		// By the ID that names one task of an array, and no other.
		if _, err := c.query(ctx, append(end, job.ID)...); err != nil {
			return err
		}
	}
	return nil
}

// catchUpOnBoots is endLostJobs for a host that is back, if that is the controller. It is back whatever Slurm says.
func (c *core) catchUpOnBoots(ctx context.Context, host string) error {
	if host == plan.Controller {
		asking, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
		defer cancel()
		_ = c.endLostJobs(asking)
	}
	return ctx.Err()
}

// recall has Slurm ask nodes to register now, if it gave up on them and would take them back: the host itself,
// or every node if the host is a controller. Left alone, it asks a DOWN node only with every 20th round of pings.
func (c *core) recall(ctx context.Context, host string) error {
	if err := c.catchUpOnBoots(ctx, host); err != nil {
		return err
	}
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
