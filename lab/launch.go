package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The events of elastic groups. Event.Detail begins with the launch's ID, where there is one.
const (
	// EventPowerUp and EventPowerDown are Slurm's calls of ResumeProgram and SuspendProgram, one for each node.
	EventPowerUp   EventKind = "power-up"
	EventPowerDown EventKind = "power-down"

	EventRequested    EventKind = elastic.KindRequested // a launch began
	EventLaunched     EventKind = elastic.KindLaunched  // its container booted
	EventJoining      EventKind = elastic.KindJoining   // its hooks have run, and slurmd starts
	EventReady        EventKind = elastic.KindReady     // the controller has heard from it
	EventLaunchFailed EventKind = elastic.KindFailed    // the cause follows the ID
	EventLost         EventKind = elastic.KindLost      // its container ended although nobody asked it to

	// EventKeeperError is something that the keeper could not do, and will try again. It names no container.
	EventKeeperError EventKind = "keeper-error"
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

// History is the record of a lab's nodes since it started or was reset.
type History struct {
	// Launches are in the order in which they began.
	Launches []Launch `json:"launches"`
	// Peak is the most node containers that there were at once, and Final how many there are now.
	Peak  int `json:"peak"`
	Final int `json:"final"`
}

// History returns every launch so far.
func (c *Cluster) History(ctx context.Context) (History, error) {
	l, err := c.readLedger(ctx)
	if err != nil {
		return History{}, err
	}
	return c.history(ctx, l)
}

func (c *core) history(ctx context.Context, l ledger) (History, error) {
	var h History
	h.Peak, h.Final = elastic.Count(l.launches)
	var ids strings.Builder
	for _, launch := range l.launches {
		ids.WriteString(launch.ID + "\n")
	}
	out, err := c.feed(ctx, []byte(ids.String()), script(`while read -r id; do printf '%s\0' "$(<"$LAUNCHES/$id.json")"; done`)...)
	if err != nil {
		return History{}, fmt.Errorf("read the lab's launches: %w", err)
	}
	specs := strings.Split(string(out), "\x00")
	for i, each := range l.launches {
		launch := Launch{
			ID: each.ID, Node: each.Node, State: launchState(each), Cause: each.Cause,
			Requested: each.Requested, Started: each.Started, Removed: each.Removed,
		}
		if err := json.Unmarshal([]byte(specs[i]), &launch.Spec); err != nil {
			return History{}, fmt.Errorf("read the spec of the launch %s: %w", each.ID, err)
		}
		h.Launches = append(h.Launches, launch)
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
	path := logsDir + "/" + id + "/" + name
	data, err := c.query(ctx, "cat", path)
	if err != nil {
		return "", c.Login().fileError("read", path, err)
	}
	return string(data), nil
}

// WaitScaledDown waits until every elastic group is back at its Count, for Slurm and for the engine, and returns the history.
// Call it when the jobs have ended: a pool that is yet to grow is scaled down too.
func (c *Cluster) WaitScaledDown(ctx context.Context) (History, error) {
	var s survey
	err := c.wait(ctx, "the elastic groups to scale down", logSearch{"slurmctld.log", "[Pp]ower|POWER"}, func(ctx context.Context) (err error) {
		if s, err = c.survey(ctx); err != nil {
			return err
		}
		if err = s.scaledDown(); err != nil {
			// A survey costs more than other polls, and Slurm powers nodes down only once a second.
			rest(ctx, 100*time.Millisecond)
		}
		return err
	})
	if err != nil {
		return History{}, err
	}
	return c.history(ctx, s.ledger)
}

func (s survey) scaledDown() error {
	var left []string
	for _, pool := range s.world().Pools {
		for _, node := range pool.Nodes {
			info, launch := s.nodes[node.Name], s.latestLaunch(node.Name)
			switch {
			case node.AlwaysUp && (node.Container == elastic.Absent || launch.Underway()):
				return fmt.Errorf("%s is yet to be replaced", node.Name)
			case node.AlwaysUp:
			case node.Power != elastic.Off || info.AllocatedCPUs > 0:
				return errors.New(info.describe())
			case node.Container != elastic.Absent || launch.ID != "" && !launch.Over():
				left = append(left, node.Name)
			}
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("the keeper has yet to remove %s", slurm.CompressHostList(left))
	}
	return nil
}

// A LaunchFault is what is wrong with the launches of an elastic group. The zero value is that nothing is.
type LaunchFault struct {
	// Delay holds each launch back before its container is made.
	Delay time.Duration `json:"delay,omitempty"`
	// NoCapacity fails each launch, after Delay, as a cloud with no machine to spare does.
	NoCapacity bool `json:"no_capacity,omitempty"`
}

// SetLaunchFault makes an elastic group's launches slow or fail, until it is called again or the lab is reset.
// It also applies to those that are being held back.
func (c *Cluster) SetLaunchFault(ctx context.Context, group string, fault LaunchFault) error {
	if fault.Delay < 0 {
		return fmt.Errorf("the launch delay %s is negative", fault.Delay)
	}
	return c.changing(ctx, func(b *blueprint) error {
		if !slices.ContainsFunc(b.pools(), func(g NodeGroup) bool { return g.Name == group }) {
			return fmt.Errorf("the lab has no elastic group %.80q: that is a group whose max is above its count", group)
		}
		if b.LaunchFaults == nil {
			b.LaunchFaults = map[string]LaunchFault{}
		}
		b.LaunchFaults[group] = fault
		return c.publish(ctx, b)
	})
}
