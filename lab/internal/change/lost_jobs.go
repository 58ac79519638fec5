package change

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
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// notResponding is Slurm's own reason for a silent node. ReturnToService=1 knows it by these words.
const notResponding = "Not responding"

// reportLostJobs marks a stopped node down if Slurm still has jobs on it, as an outage as long as a real reboot would.
// A container is back so soon that Slurm would take a young job for one still on its way there, and leave it RUNNING.
func reportLostJobs(ctx context.Context, l Lab, name string) error {
	if l.Watch.WhyNotAsk(ctx, plan.Slurmctld) != nil {
		return nil
	}
	node, err := l.Slurm.PolledNode(ctx, name)
	// A controller that cannot be asked must not keep a node from starting.
	if err != nil || !node.Is(slurm.Allocated) && !node.Is(slurm.Mixed) {
		return ctx.Err()
	}
	// The jobs of a node that is powering up have yet to begin.
	if node.Is(slurm.PoweringUp) {
		return nil
	}
	return markDown(ctx, l, name, cmp.Or(node.Reason, notResponding))
}

// endLostJobs does what reportLostJobs could not: for the nodes that the engine restarted, or that started
// while no controller answered.
func endLostJobs(ctx context.Context, l Lab) error {
	if l.Watch.WhyNotAsk(ctx, plan.Slurmctld) != nil {
		return ctx.Err()
	}
	var jobs []slurm.Job
	err := l.Watch.Wait(ctx, "Slurm's queue", watch.LogsOfDaemon(plan.Slurmctld), func(ctx context.Context) (err error) {
		jobs, err = l.Slurm.Jobs(ctx)
		return err
	})
	if err != nil {
		return err
	}
	jobsOn := map[string][]slurm.Job{}
	for _, job := range jobs {
		if job.State == slurm.Running || job.State == slurm.Suspended {
			for _, node := range job.Nodes {
				jobsOn[node] = append(jobsOn[node], job)
			}
		}
	}
	if len(jobsOn) == 0 {
		return nil
	}
	hosts, err := l.Hosts.List(ctx)
	if err != nil {
		return err
	}
	var all errgroup.Group
	all.SetLimit(l.Hosts.AtOnce())
	for _, h := range hosts {
		if h.State == observed.Running && len(jobsOn[h.Name]) > 0 {
			all.Go(func() error { return endLostJobsOn(ctx, l, h.Name, jobsOn[h.Name]) })
		}
	}
	return all.Wait()
}

func endLostJobsOn(ctx context.Context, l Lab, name string, jobs []slurm.Job) error {
	since := map[string]time.Time{}
	for _, job := range jobs {
		start := job.Start
		// Within the second of a boot, only a missing script shows which came first: any other job may have no process.
		if !job.IsBatch() || job.Fields.Get("BatchHost") != name {
			start = start.Add(time.Second)
		}
		since[job.Fields.Get("JobID")] = start
	}
	lost, err := l.Volume.LostJobs(ctx, name, since)
	if err != nil || len(lost) == 0 {
		return err
	}
	if len(lost) == len(jobs) {
		node, err := l.Slurm.PolledNode(ctx, name)
		if err != nil {
			return err
		}
		return cmp.Or(markDown(ctx, l, name, cmp.Or(node.Reason, notResponding)), recallNow(ctx, l, name))
	}
	// The node has begun other jobs since, which must not go down with these.
	for _, job := range jobs {
		if !slices.Contains(lost, job.Fields.Get("JobID")) {
			continue
		}
		if err := l.Slurm.EndLost(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// catchUpOnBoots is endLostJobs for a host that is back, if that is the controller. It is back whatever Slurm says.
func catchUpOnBoots(ctx context.Context, l Lab, host string) error {
	if host == plan.Controller {
		asking, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
		defer cancel()
		_ = endLostJobs(asking, l)
	}
	return ctx.Err()
}

// recall has Slurm ask nodes to register now, if it gave up on them and would take them back: the host itself,
// or every node if the host is a controller. Left alone, it asks a DOWN node only with every 20th round of pings.
func recall(ctx context.Context, l Lab, p *plan.Lab, host string) error {
	if err := catchUpOnBoots(ctx, l, host); err != nil {
		return err
	}
	all := host == plan.Controller || host == plan.Backup
	returns := cmp.Or(p.SlurmSettings().Get("ReturnToService"), "0") != "0"
	if !returns || !all && !l.Watch.Runs(ctx, host, plan.Slurmd) || l.Watch.WhyNotAsk(ctx, plan.Slurmctld) != nil {
		return ctx.Err()
	}
	// The host is back whatever the controller says, and a node may have registered by itself since.
	nodes, _ := l.Slurm.PolledNodes(ctx)
	for _, node := range nodes {
		givenUp := node.Is(slurm.Down) && !node.Is(slurm.Drain) && node.Reason == notResponding
		if givenUp && (all || node.Name == host) && l.Watch.Runs(ctx, node.Name, plan.Slurmd, plan.Munged) {
			_ = l.Slurm.UpdateNodes(ctx, []string{node.Name}, "State=RESUME")
		}
	}
	return ctx.Err()
}

// recallNow is recall for a caller that has no plan at hand.
func recallNow(ctx context.Context, l Lab, host string) error {
	p, err := readPlan(ctx, l)
	if err != nil {
		return err
	}
	return recall(ctx, l, p, host)
}
