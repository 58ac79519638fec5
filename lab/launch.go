package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// The events of elastic groups. Event.Detail begins with the launch's ID, where there is one.
const (
	// EventPowerUp and EventPowerDown are Slurm's calls of ResumeProgram and SuspendProgram, one for each node.
	EventPowerUp   EventKind = journal.PowerUp
	EventPowerDown EventKind = journal.PowerDown

	EventRequested    EventKind = journal.Requested    // a launch began
	EventLaunched     EventKind = journal.Launched     // its container booted
	EventJoining      EventKind = journal.Joining      // its hooks have run, and slurmd starts
	EventReady        EventKind = journal.Ready        // the controller has heard from it
	EventLaunchFailed EventKind = journal.LaunchFailed // the cause follows the ID
	EventLost         EventKind = journal.Lost         // its container ended although nobody asked it to

	// EventAutoscalerError is something that the autoscaler could not do, and will try again. It names no container.
	EventAutoscalerError EventKind = journal.AutoscalerError
)

// LaunchState says how far a launch has come.
type LaunchState string

// The states of a launch. The last three are final.
const (
	LaunchPending LaunchState = "pending"
	LaunchUp      LaunchState = "up"
	LaunchFailed  LaunchState = "failed"
	LaunchLost    LaunchState = "lost"
	LaunchRemoved LaunchState = "removed"
)

// A Launch is one attempt to give a node a container. Every node has one, whether or not its group is elastic.
// Stopping and starting a container makes no new launch.
type Launch struct {
	// ID is the node's name for its first launch, and then "node1.2", "node1.3" and so on.
	// It also names the launch's folder of logs.
	ID   string `json:"id"`
	Node string `json:"node"`
	// Spec is the node's group as it was at the launch.
	Spec  NodeGroup   `json:"spec"`
	State LaunchState `json:"state"`
	// Cause says why it failed.
	Cause string `json:"cause,omitempty"`
	// Requested is when it began, Started when its container booted, and Removed when that was gone.
	// Each is zero until it has happened.
	Requested time.Time `json:"requested"`
	Started   time.Time `json:"started,omitzero"`
	Removed   time.Time `json:"removed,omitzero"`
}

// History tells of a lab's nodes since it started or was reset.
type History struct {
	// Launches are in the order in which they began.
	Launches []Launch `json:"launches"`
	// Peak is the most node containers that there were at once, and Final how many there are now.
	Peak  int `json:"peak"`
	Final int `json:"final"`
}

// History returns every launch so far.
func (c *Cluster) History(ctx context.Context) (History, error) {
	stored, err := c.volume.ReadAll(ctx)
	if err != nil {
		return History{}, err
	}
	return c.history(ctx, stored.Launches)
}

func (c *Cluster) history(ctx context.Context, launches []elastic.Launch) (h History, err error) {
	specs, err := c.volume.Specs(ctx, launches)
	if err != nil {
		return History{}, err
	}
	h.Peak, h.Final = elastic.Count(launches)
	for i, each := range launches {
		h.Launches = append(h.Launches, Launch{
			ID: each.ID, Node: each.Node, Spec: twin[NodeGroup](specs[i]), State: launchState(each), Cause: each.Cause,
			Requested: each.Requested, Started: each.Started, Removed: each.Removed,
		})
	}
	return h, nil
}

func launchState(l elastic.Launch) LaunchState {
	switch {
	case !l.Failed.IsZero():
		return LaunchFailed
	case !l.Lost.IsZero():
		return LaunchLost
	case !l.Removed.IsZero():
		return LaunchRemoved
	case l.Underway() && l.Joining.IsZero():
		return LaunchPending
	default:
		return LaunchUp
	}
}

// Launch returns the node's latest launch.
func (c *Container) Launch(ctx context.Context) (Launch, error) {
	h, err := c.cluster.History(ctx)
	if err != nil {
		return Launch{}, err
	}
	for _, launch := range slices.Backward(h.Launches) {
		if launch.Node == c.name {
			return launch, nil
		}
	}
	return Launch{}, fmt.Errorf("no node called %.80q has been launched", c.name)
}

// LaunchLog returns one of a launch's logs, also when its container is gone:
// "pre-start.log", "post-start.log", "slurmd.log" or "slurmd.stderr".
// The error matches [io/fs.ErrNotExist] if the launch did not get so far as to write it.
func (c *Cluster) LaunchLog(ctx context.Context, id, name string) (string, error) {
	for _, part := range []string{id, name} {
		if part == "" || strings.HasPrefix(part, ".") || strings.Contains(part, "/") {
			return "", fmt.Errorf("%.80q names neither a launch nor a log", part)
		}
	}
	data, err := c.volume.Log(ctx, id+"/"+name)
	if err != nil {
		return "", hosts.FileError("read", plan.Login, volume.LogsDir+"/"+id+"/"+name, err)
	}
	return string(data), nil
}
