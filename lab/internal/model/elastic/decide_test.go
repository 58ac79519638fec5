package elastic

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
)

var epoch = time.Unix(1_000_000, 0)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// entriesOf reads lines of "kind node detail", a second apart.
func entriesOf(lines ...string) []journal.Entry {
	var entries []journal.Entry
	for i, line := range lines {
		fields := append(strings.SplitN(line, " ", 3), "")
		entries = append(entries, journal.Entry{Time: at(i), Kind: fields[0], Host: fields[1], Detail: fields[2]})
	}
	return entries
}

func world(now int, pool Pool, lines ...string) World {
	return World{Now: at(now), Pools: []Pool{pool}, Launches: Replay(entriesOf(lines...)), Room: 10, Patience: time.Minute}
}

func verbs(decision Decision) (all []Verb) {
	for _, task := range decision.Tasks {
		for _, step := range task.Steps {
			all = append(all, step.Verb)
		}
	}
	return all
}

func TestDecide(t *testing.T) {
	requested := []string{"requested n n"}
	joining := []string{"requested n n", "launched n n", "joining n n"}
	ready := append(joining[:3:3], "ready n n")
	then := func(past []string, lines ...string) []string { return append(past[:len(past):len(past)], lines...) }
	failed := then(requested, "launched n n", "launch-failed n n no licence")
	const ours = reasonPrefix + "why"

	for name, each := range map[string]struct {
		node Node
		past []string
		want []Verb
	}{
		"asleep":                        {Node{Power: Off}, nil, nil},
		"wanted":                        {Node{Power: PoweringUp}, nil, []Verb{NoteRequested, Create}},
		"left by an earlier autoscaler": {Node{Power: PoweringUp}, requested, []Verb{Create}},
		"booting":                       {Node{Power: PoweringUp, Container: Running}, requested, nil},
		"registered":                    {Node{Power: On, Container: Running, Registered: at(2)}, joining, []Verb{NoteReady}},
		"only an earlier slurmd has":    {Node{Power: On, AlwaysUp: true, Container: Running, Registered: at(1)}, joining, nil},
		"rejected":                      {Node{Power: On, Container: Running, Registered: at(2), Invalid: true}, joining, []Verb{MarkDown, PowerDown, NoteFailed, Remove}},
		"ended while booting":           {Node{Power: PoweringUp, Container: Exited}, requested, []Verb{MarkDown, PowerDown, NoteFailed, Remove}},
		"slurmd died while booting":     {Node{Power: PoweringUp, Container: Running}, then(joining, "died n slurmd exited"), []Verb{MarkDown, PowerDown, NoteFailed, Remove}},
		"hook failed":                   {Node{Power: PoweringUp, Container: Running}, failed, []Verb{MarkDown, PowerDown, Remove}},
		"hook of always-up failed":      {Node{Power: On, AlwaysUp: true, Container: Running}, failed, []Verb{MarkDown, Remove}},
		"Slurm gave up":                 {Node{Power: Off, Down: true, Container: Running}, joining, []Verb{NoteFailed, Remove}},
		"serving":                       {Node{Power: On, Container: Running}, ready, nil},
		"slurmd died while serving":     {Node{Power: On, Container: Running}, then(ready, "died n slurmd exited"), nil},
		"idle for long enough":          {Node{Power: PoweringDown, Container: Running}, ready, []Verb{Remove}},
		"orphan":                        {Node{Power: Off, Container: Exited}, nil, []Verb{Remove}},
		"missed its power-down":         {Node{Power: PoweringUp, Container: Running}, ready, []Verb{Remove}},
		"lost":                          {Node{Power: On}, ready, []Verb{MarkDown, PowerDown, NoteLost, Remove}},
		"lost, and Slurm knows":         {Node{Power: Leaving, Down: true}, then(ready, "lost n n", "removed n n"), nil},
		"always-up lost":                {Node{Power: On, AlwaysUp: true, Container: Exited}, ready, []Verb{MarkDown, NoteLost, Remove}},
		"always-up missing":             {Node{Power: On, AlwaysUp: true, Down: true}, then(ready, "lost n n", "removed n n"), []Verb{NoteRequested, Create}},
		"always-up replaced":            {Node{Power: On, AlwaysUp: true, Container: Running, Down: true, Reason: ours}, ready, []Verb{MarkUp}},
		"always-up powered down":        {Node{Power: Off, AlwaysUp: true}, nil, []Verb{PowerUp}},
		"stopped on purpose":            {Node{Power: On, Container: Exited}, then(ready, "stopped n"), nil},
		"only its daemon was":           {Node{Power: On, Container: Exited}, then(ready, "stopped n slurmd"), []Verb{MarkDown, PowerDown, NoteLost, Remove}},
		"started again, then lost":      {Node{Power: On, AlwaysUp: true, Container: Exited}, then(ready, "killed n", "started n"), []Verb{MarkDown, NoteLost, Remove}},
		"down for a failure":            {Node{Power: Off, Down: true, Reason: ours}, then(failed, "removed n n"), []Verb{MarkUp}},
		"lost after that wish":          {Node{Power: On, Down: true, Reason: "bad fan"}, ready, []Verb{PowerDown, NoteLost, Remove}},
		"down by somebody's wish":       {Node{Power: Off, Down: true, Reason: "bad fan"}, nil, nil},
	} {
		each.node.Name = "n"
		assert.Equal(t, each.want, verbs(Decide(world(30, Pool{Nodes: []Node{each.node}}, each.past...))), name)
	}
}

func TestFaultsAndLimits(t *testing.T) {
	wanted := []Node{{Name: "n", Power: PoweringUp}}

	slow := Decide(world(3, Pool{Nodes: wanted, Delay: 10 * time.Second}, "requested n n"))
	assert.Equal(t, Decision{Recheck: 7 * time.Second}, slow)

	full := Decide(world(0, Pool{Nodes: wanted, NoCapacity: true}))
	assert.Equal(t, []Step{
		{NoteRequested, ""}, {MarkDown, "slurmlab: launch n failed: insufficient capacity"}, {PowerDown, ""}, {NoteFailed, "insufficient capacity"},
	}, full.Tasks[0].Steps)

	crowded := world(0, Pool{Nodes: append(wanted, Node{Name: "m", Power: PoweringUp})})
	crowded.Room = 1
	assert.Equal(t, []Verb{NoteRequested, Create, NoteRequested, MarkDown, PowerDown, NoteFailed}, verbs(Decide(crowded)))

	hung := world(62, Pool{Nodes: []Node{{Name: "n", AlwaysUp: true, Power: On, Container: Running}}}, "requested n n", "launched n n")
	assert.Equal(t, []Verb{MarkDown, NoteFailed, Remove}, verbs(Decide(hung)))

	assert.Equal(t, []Verb{Remove}, verbs(Decide(World{Strays: []string{"gone"}})))
}

func TestBackoffDoublesByRoundUpToALimit(t *testing.T) {
	var lines []string
	var pauses []time.Duration
	pause := func() time.Duration { return nextTry(Replay(entriesOf(lines...))).Sub(at(len(lines) - 1)) }
	for n := 1; n <= 6; n++ {
		a, b := "a "+launchID("a", n), "b "+launchID("b", n)
		lines = append(lines, "requested "+a, "requested "+b, "launch-failed "+a, "launch-failed "+b)
		pauses = append(pauses, pause()/time.Second)
	}
	assert.Equal(t, []time.Duration{2, 4, 8, 16, 30, 30}, pauses)

	pool := Pool{Nodes: []Node{{Name: "a", Power: Off, Down: true, Reason: reasonPrefix}, {Name: "b"}, {Name: "c", Power: PoweringUp}}}
	assert.Equal(t, Decision{Recheck: 29 * time.Second}, Decide(world(len(lines), pool, lines...)), "it holds for the whole group")

	lines = append(lines, "requested c c", "ready c c", "requested a a.7", "launch-failed a a.7")
	assert.Equal(t, 2*time.Second, pause(), "a success ends the run of failures")
}

func TestCountAgreesWithAWalkThroughTheJournal(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		up, launches, peak := map[string]bool{}, map[string]int{}, 0
		for _, node := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "d"})).Draw(t, "toggled") {
			if up[node] {
				delete(up, node)
				lines = append(lines, "removed "+node)
				continue
			}
			up[node] = true
			launches[node]++
			peak = max(peak, len(up))
			lines = append(lines, "launched "+node+" "+launchID(node, launches[node]))
		}
		gotPeak, gotFinal := Count(Replay(entriesOf(lines...)))
		require.Equal(t, []int{peak, len(up)}, []int{gotPeak, gotFinal})
	})
}

func TestOnlyTheAutoscalersOwnDrainEndsWithAReplacement(t *testing.T) {
	replaced := entriesOf("requested n1 n1.2", "launched n1 n1.2", "ready n1 n1.2")
	steps := func(node Node) (all []Step) {
		node.Name, node.AlwaysUp, node.Power, node.Drained = "n1", true, On, true
		for _, task := range Decide(World{Pools: []Pool{{Nodes: []Node{node}}}, Launches: Replay(replaced)}).Tasks {
			all = append(all, task.Steps...)
		}
		return all
	}
	assert.Equal(t, []Step{{Verb: MarkUp}}, steps(Node{Container: Running, Reason: reasonPrefix + "its container was lost"}))
	assert.Empty(t, steps(Node{Container: Running, Reason: "bad fan"}))
	assert.Equal(t, Step{MarkDown, "bad fan"}, steps(Node{Reason: "bad fan"})[0])
}
