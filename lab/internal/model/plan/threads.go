package plan

import (
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// These are measured: docs/contributing/performance.md has the method.
const packedNodeThreads, jobThreads = 12, 10

// A Kernel is that of the engine's machine, which all the nodes share.
type Kernel struct {
	CPUs int `json:"cpus"`
	// MaxThreads is 0 where it is not known.
	MaxThreads int `json:"max_threads"`
}

// jobRoom is how many jobs the kernel has threads for. crowded is true if the packed nodes that are always up could take more.
func (p *Lab) jobRoom() (jobs int, crowded bool) {
	nodes, cpus := 0, 0
	for _, group := range p.Config.Nodes {
		if p.Config.Compact || group.PerContainer > 0 {
			nodes, cpus = nodes+group.Count, cpus+group.Count*group.CPUs
		}
	}
	jobs = (p.Kernel.MaxThreads - nodes*packedNodeThreads) / jobThreads
	return jobs, p.Kernel.MaxThreads > 0 && nodes > 64 && cpus > jobs
}

// paceJobs has each of the two schedulers start no more jobs in a second than the CPUs can end.
// An array of short tasks would otherwise pile up until nothing on the machine could fork.
func (p *Lab) paceJobs(conf *slurm.Conf) {
	if _, crowded := p.jobRoom(); crowded {
		conf.Extend("SchedulerParameters", fmt.Sprintf("sched_min_interval=1000000,sched_max_job_start=%d,bf_max_job_start=%[1]d", 3*p.Kernel.CPUs))
	}
}

func (p *Lab) threadWarnings() []string {
	jobs, crowded := p.jobRoom()
	if !crowded || jobs < 1 {
		return nil
	}
	return []string{fmt.Sprintf("kernel.pid_max is %d, so this machine runs out of processes if some %d jobs run at once, and the lab starts only %d in a second: "+
		"raise it, or give the nodes fewer CPUs", p.Kernel.MaxThreads, jobs, 6*p.Kernel.CPUs)}
}
