package elastic

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
)

// A World is all that a decision rests on.
type World struct {
	// Now is by the journal's clock.
	Now      time.Time
	Pools    []Pool
	Launches []Launch
	// Strays are the containers of nodes that the lab does not have.
	Strays []string
	// Room is how many more nodes the lab can run with a container each, and PackedRoom how many packed.
	Room, PackedRoom int
	// Patience is how long a container may take to join the cluster.
	Patience time.Duration
}

// A Pool is an elastic group, with the faults that a test has given its launches.
type Pool struct {
	Nodes      []Node
	Delay      time.Duration
	NoCapacity bool
	Packed     bool
}

// A Node is one node of a pool, as Slurm and the engine see it.
type Node struct {
	Name      string
	AlwaysUp  bool
	Container Container
	Power     Power
	// Down, Drained and Invalid are Slurm's DOWN, DRAIN and INVALID_REG, and Reason is its reason for any.
	Down, Drained, Invalid bool
	Reason                 string
	// Registered is when the slurmd that Slurm is in touch with started, or zero.
	Registered time.Time
}

// Container is the state of a node's container. A paused one is Running.
type Container int

// The states of a container.
const (
	Absent Container = iota
	Running
	Exited
)

// Power is where a node is in Slurm's power saving.
type Power int

// The power states, in the order in which a node passes through them.
const (
	Off Power = iota
	PoweringUp
	On
	// Leaving is a node that was told to power down, and has yet to begin.
	Leaving
	PoweringDown
)

// A Verb is one thing that the autoscaler can do.
type Verb string

// The verbs. The first four only write the journal.
const (
	NoteRequested Verb = journal.Requested
	NoteReady     Verb = journal.Ready
	NoteFailed    Verb = journal.LaunchFailed
	NoteLost      Verb = journal.Lost
	Create        Verb = "create"
	Remove        Verb = "remove"
	MarkDown      Verb = "mark down"
	MarkUp        Verb = "mark up"
	PowerDown     Verb = "power down"
	PowerUp       Verb = "power up"
)

// A Step is a verb with its text: a cause for NoteFailed, and Slurm's reason for MarkDown.
type Step struct {
	Verb Verb
	Text string
}

// A Task is the steps for one node, to be taken in order. Tasks do not depend on each other.
type Task struct {
	Node Node
	// Launch is the ID of the launch that the steps are about, if there is one.
	Launch string
	Steps  []Step
}

// A Decision is what to do now.
type Decision struct {
	Tasks []Task
	// Recheck, if it is not 0, is how soon something falls due of which no event will tell.
	Recheck time.Duration
}

// reasonPrefix begins the reasons that the autoscaler gives Slurm.
const reasonPrefix = "slurmlab: "

// Decide returns what brings the world nearer to the configuration. It remembers nothing,
// so any autoscaler can take over from another at any step.
func Decide(w World) Decision {
	d := decider{World: w}
	byNode := map[string][]Launch{}
	poolOf := map[string]int{}
	for i, pool := range w.Pools {
		for _, node := range pool.Nodes {
			poolOf[node.Name] = i
		}
	}
	byPool := make([][]Launch, len(w.Pools))
	for _, l := range w.Launches {
		byNode[l.Node] = append(byNode[l.Node], l)
		if i, pooled := poolOf[l.Node]; pooled {
			byPool[i] = append(byPool[i], l)
		}
	}
	for i, pool := range w.Pools {
		retry := nextTry(byPool[i])
		for _, node := range pool.Nodes {
			s := subject{Node: node, pool: pool, retry: retry, next: launchID(node.Name, len(byNode[node.Name])+1)}
			if own := byNode[node.Name]; len(own) > 0 {
				s.launch = own[len(own)-1]
			}
			if steps := d.steps(&s); len(steps) > 0 {
				d.decision.Tasks = append(d.decision.Tasks, Task{node, s.launch.ID, steps})
			}
		}
	}
	for _, name := range w.Strays {
		task := Task{Node: Node{Name: name}, Steps: []Step{{Verb: Remove}}}
		if own := byNode[name]; len(own) > 0 {
			task.Launch = own[len(own)-1].ID
		}
		d.decision.Tasks = append(d.decision.Tasks, task)
	}
	return d.decision
}

type decider struct {
	World
	decision Decision
}

// A subject is a node with its past.
type subject struct {
	Node
	pool Pool
	// launch is the latest, and next the ID of the one to come.
	launch Launch
	next   string
	retry  time.Time
}

// due reports whether a time has come, and otherwise arranges to be asked again then.
func (d *decider) due(at time.Time) bool {
	left := at.Sub(d.Now)
	if left > 0 {
		d.decision.Recheck = min(cmp.Or(d.decision.Recheck, left), left)
	}
	return left <= 0
}

func (d *decider) steps(s *subject) []Step {
	switch {
	case s.AlwaysUp && s.launch.Halted && s.Container != Absent:
		return nil
	case s.Power == Off || s.Power == PoweringDown:
		return d.whileOff(s)
	case s.launch.Underway():
		return d.advance(s)
	case !s.launch.Failed.IsZero() && s.launch.Removed.IsZero() && s.Container != Absent:
		return append(s.takeOut(s.failure(s.launch.Cause)), Step{Verb: Remove})
	case s.Power == PoweringUp && (s.Container != Absent || s.launch.hasContainer()):
		// Slurm powered it down and up again while no autoscaler looked.
		return []Step{{Verb: Remove}}
	case s.Container == Running:
		if (s.Down || s.Drained && !s.Invalid) && strings.HasPrefix(s.Reason, reasonPrefix) && s.AlwaysUp && !s.launch.Ready.IsZero() {
			return []Step{{Verb: MarkUp}} // ReturnToService may be off, and ends no drain.
		}
		return nil
	case s.Container == Exited && s.launch.Halted:
		return nil
	case s.Container == Exited || s.launch.hasContainer():
		return append(s.takeOut("its container was lost"), Step{Verb: NoteLost}, Step{Verb: Remove})
	case s.AlwaysUp && s.Power != Leaving, s.Power == PoweringUp && !s.Down:
		return d.request(s)
	case s.Power == On:
		return s.takeOut("it has no container")
	}
	return nil
}

func (d *decider) whileOff(s *subject) []Step {
	switch {
	case s.launch.Underway() && s.Down:
		return []Step{{NoteFailed, "Slurm gave up on it: " + s.Reason}, {Verb: Remove}}
	case s.Container != Absent || s.launch.hasContainer() || s.launch.Underway():
		return []Step{{Verb: Remove}}
	case s.Power != Off:
	case s.Down && mayUndo(s.Reason) && d.due(s.retry):
		return []Step{{Verb: MarkUp}}
	case s.AlwaysUp && !s.Down:
		return []Step{{Verb: PowerUp}}
	}
	return nil
}

// mayUndo tells a node that is down for want of a container from one that somebody took out of service.
func mayUndo(reason string) bool {
	return strings.HasPrefix(reason, reasonPrefix) || reason == "Not responding" || reason == "ResumeTimeout reached"
}

func (d *decider) request(s *subject) []Step {
	if !d.due(s.retry) {
		return nil
	}
	s.launch = Launch{ID: s.next, Pooled: true, Requested: d.Now}
	return append([]Step{{Verb: NoteRequested}}, d.advance(s)...)
}

// advance takes a launch that is under way one stage further.
func (d *decider) advance(s *subject) []Step {
	l := s.launch
	switch {
	case s.Container == Absent && l.Started.IsZero():
		return d.create(s)
	case s.Container == Exited && l.Halted:
		return nil
	case s.Container != Running:
		return s.fail("its container ended")
	case l.Death != "":
		return s.fail(l.Death)
	case !l.Joining.IsZero() && s.Registered.Unix() >= l.Joining.Unix():
		if s.Invalid {
			return s.fail("the controller rejects it: " + s.Reason)
		}
		return []Step{{Verb: NoteReady}}
	case !l.Started.IsZero() && d.Now.Sub(l.Started) > d.Patience:
		return s.fail(fmt.Sprintf("it did not join the cluster in %s", d.Patience))
	case !l.Joining.IsZero():
		// Slurm tells nobody that a node has registered.
		d.due(d.Now.Add(max(30*time.Millisecond, d.Now.Sub(l.Joining)/4)))
	}
	return nil
}

func (d *decider) create(s *subject) []Step {
	room := &d.Room
	if s.pool.Packed {
		room = &d.PackedRoom
	}
	switch {
	case !d.due(s.launch.Requested.Add(s.pool.Delay)):
		return nil
	case s.pool.NoCapacity:
		return s.fail("insufficient capacity")
	case *room <= 0:
		return s.fail("insufficient capacity: the lab runs as many nodes as it can")
	}
	*room--
	return []Step{{Verb: Create}}
}

// Abandon returns the steps that follow a Create that failed.
func (t Task) Abandon(cause string) []Step {
	s := subject{Node: t.Node, launch: Launch{ID: t.Launch}}
	s.Container = Exited // The engine may have made it, and failed to start it.
	return s.fail(cause)
}

// fail tells Slurm first: a failed launch with no container counts as dealt with.
func (s *subject) fail(cause string) []Step {
	steps := append(s.takeOut(s.failure(cause)), Step{NoteFailed, cause})
	if s.Container != Absent || s.launch.hasContainer() {
		steps = append(steps, Step{Verb: Remove})
	}
	return steps
}

func (s *subject) failure(cause string) string {
	return fmt.Sprintf("launch %s failed: %s", s.launch.ID, cause)
}

// takeOut makes Slurm requeue the node's jobs now, and not when a timer runs out.
func (s *subject) takeOut(reason string) []Step {
	var steps []Step
	switch bySomebody := !s.Invalid && !mayUndo(s.Reason); {
	case bySomebody && s.Down:
	case bySomebody && s.Drained && s.AlwaysUp:
		steps = append(steps, Step{MarkDown, s.Reason}) // So that the drain stays theirs.
	default:
		steps = append(steps, Step{MarkDown, reasonPrefix + reason})
	}
	if !s.AlwaysUp || s.Power == PoweringUp {
		steps = append(steps, Step{Verb: PowerDown})
	}
	return steps
}
