package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A DeathError is a daemon or a container that ended although nobody asked it to.
type DeathError struct {
	// Container is the host name.
	Container string
	// Daemon is empty when the whole container ended.
	Daemon DaemonName
	// Log is the daemon's error lines, or else its last ones.
	Log string

	how string
}

// Error says what ended and how, and gives its log lines.
func (e *DeathError) Error() string {
	return volume.Death{Host: e.Container, Daemon: string(e.Daemon), How: e.how, Log: e.Log}.Error()
}

// Health compares the lab with what it should be. It returns a [*DeathError] for each daemon or container that ended,
// or was removed, unasked and was not started again. Those stopped or killed through this package do not count, and nor
// does a container that an elastic group has lost. It also fails for a change that was interrupted: see [Cluster.Recover].
// While a change such as [Cluster.Apply] is at work, it reports none of these: the change does, and undoes it.
func (c *Cluster) Health(ctx context.Context) error { return c.public(c.watch.Health(ctx)) }

// Recover finishes or undoes a change whose process was killed or gave up, if there is one: an Apply and an AddNode
// are undone, a RemoveNode and a change of GPUs are finished, and a Reset is finished if it had begun to wipe.
// Of an Upgrade, the step that was under way is finished, or undone if a daemon refuses it.
// Every call that changes the lab begins with it.
func (c *Cluster) Recover(ctx context.Context) error {
	return c.public(change.Recover(ctx, c.lab))
}

// Repair brings a lab back to what it should be, as after a reboot, and returns the hosts that it brought up.
// It starts the containers that are stopped, makes those again that were removed, does what [Cluster.Recover] does,
// and replaces a dead autoscaler. Files, the queue and the history are kept, and jobs that went down with a node
// are requeued or end. It leaves alone what is paused or isolated, a daemon that is down in a running container,
// and the nodes of elastic groups. It fails if a running container has a host folder that was since replaced.
//
// It first migrates a lab of an earlier release: that gets today's scripts, and keeps its Slurm, its containers and its running jobs.
func (c *Cluster) Repair(ctx context.Context) (started []string, err error) {
	if c.plan().CheckCurrent() != nil && janitor.Claimed(c.hosts.Connection(), plan.Selector(c.plan().ID)) {
		return nil, fmt.Errorf("%w, and the program that started it still uses it", ErrOutdated)
	}
	started, err = change.Repair(ctx, c.lab)
	return started, c.public(err)
}
