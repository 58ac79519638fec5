package upgrade

import (
	"maps"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// DrainReason marks the nodes that an upgrade has drained.
const DrainReason = "to be upgraded once its jobs have ended"

// A Round is what can be done to the nodes now.
type Round struct {
	// Drain are the old nodes that still take jobs, and Undrain those that were drained and are old no more.
	Drain, Undrain []string
	// Replace are the old nodes of the containers in which no job runs, or can start.
	Replace []string
	// Old are all the nodes with another image, and Jobs those that some of them wait for.
	Old, Jobs []string
}

// NextRound remembers nothing, so any process can go on from any point. jobs must have been read after found:
// a job may start up to the moment of the drain.
func NextRound(found observed.Lab, jobs []update.Job) (r Round) {
	image := found.Plan.ImageOf(plan.RoleNode)
	byContainer, isOld := map[string][]string{}, map[string]bool{}
	for _, name := range HostsOf(found, plan.RoleNode) {
		if h := found.Hosts[name]; !image.Is(h.ImageID) {
			byContainer[h.Container], isOld[name] = append(byContainer[h.Container], name), true
			r.Old = append(r.Old, name)
		}
	}
	for _, container := range slices.Sorted(maps.Keys(byContainer)) {
		names := byContainer[container]
		free := len(JobsOn(jobs, names)) == 0
		for _, name := range names {
			switch node := found.Nodes[name]; {
			// The autoscaler is at work on it. Slurm requeues the job of a node that is drained as it boots.
			case observed.GivenBack(found.Plan, node) || found.LatestLaunch(name).Underway():
				free = false
			case !node.Is(slurm.Drain, slurm.Down):
				r.Drain, free = append(r.Drain, name), false
			case node.Is(slurm.Completing):
				free = false
			}
		}
		if free {
			r.Replace = append(r.Replace, names...)
		}
	}
	r.Jobs = JobsOn(jobs, r.Old)
	r.Undrain = slices.DeleteFunc(Drained(found.Nodes), func(name string) bool { return isOld[name] })
	return r
}

// Drained names the nodes that an upgrade has drained.
func Drained(nodes map[string]slurm.Node) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(name string) bool {
		return !nodes[name].Is(slurm.Drain) || nodes[name].Reason != DrainReason
	})
}
