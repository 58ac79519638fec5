//go:build full

package tests

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

var (
	// The default walk has most verbs, and a moment at which the controller, accounting and the node are all killed.
	walkSeed  = flag.Uint64("walk-seed", 19, "the seed of TestFaultWalk's first walk; 0 chooses one")
	walkCount = flag.Int("walks", 1, "how many walks TestFaultWalk takes, each on a new lab with the next seed")
	walkSteps = flag.Int("walk-steps", 16, "how many verbs each walk applies before it undoes them")
)

// A faultTarget has the verbs that containers and daemons share.
type faultTarget interface {
	Stop(context.Context) error
	Kill(context.Context) error
	Start(context.Context) error
	Restart(context.Context) error
	Pause(context.Context) error
	Resume(context.Context) error
}

// A walkPart is a container or a daemon, with the state that the walk has left it in.
type walkPart struct {
	name                   string
	target                 faultTarget
	down, paused, isolated bool
	// daemons are a container's. Each needs those before it.
	daemons []*walkPart
}

type walkMove struct {
	name  string
	undo  bool
	do    func(context.Context) error
	after func()
}

// A faultWalk chooses from its own account of the lab, never from what it observes, so a seed always gives the same verbs.
type faultWalk []*walkPart

func newFaultWalk(c *lab.Cluster) (walk faultWalk) {
	add := func(name string, daemons ...lab.DaemonName) {
		container := &walkPart{name: name, target: c.Container(name)}
		for _, daemon := range append([]lab.DaemonName{lab.Munged}, daemons...) {
			container.daemons = append(container.daemons, &walkPart{name: fmt.Sprint(daemon, " on ", name), target: c.Container(name).Daemon(daemon)})
		}
		walk = append(walk, container)
	}
	add("controller", lab.Slurmctld)
	add("accounting", lab.MariaDB, lab.Slurmdbd)
	add("login")
	add("node1", lab.Slurmd)
	return walk
}

func (p *walkPart) isDown() bool   { return p.down }
func (p *walkPart) isPaused() bool { return p.paused }

// set leaves a part, with its daemons, down or running.
func (p *walkPart) set(down bool) {
	for _, each := range append([]*walkPart{p}, p.daemons...) {
		each.down, each.paused = down, false
	}
}

// moves are the verbs that must succeed now.
func (w faultWalk) moves() (moves []walkMove) {
	// A daemon that starts or stops waits for those that it talks to, and a frozen one never answers.
	frozen := slices.ContainsFunc(w, func(p *walkPart) bool { return p.paused || slices.ContainsFunc(p.daemons, (*walkPart).isPaused) })
	offer := func(allowed bool, verb string, p *walkPart, do func(context.Context) error, after func()) {
		if allowed {
			moves = append(moves, walkMove{verb + " " + p.name, verb == "start" || verb == "resume" || verb == "rejoin", do, after})
		}
	}
	offerShared := func(p *walkPart, canStart bool) {
		offer(!p.down, "kill", p, p.target.Kill, func() { p.set(true) })
		offer(!p.down && !frozen, "stop", p, p.target.Stop, func() { p.set(true) })
		offer(!p.down && !frozen && canStart, "restart", p, p.target.Restart, func() { p.set(false) })
		offer(p.down && !frozen && canStart, "start", p, p.target.Start, func() { p.set(false) })
		offer(!p.down && !p.paused, "pause", p, p.target.Pause, func() { p.paused = true })
		offer(p.paused, "resume", p, p.target.Resume, func() { p.paused = false })
	}
	for _, p := range w {
		container := p.target.(*lab.Container)
		offerShared(p, !p.isolated)
		offer(!p.isolated, "isolate", p, container.Isolate, func() { p.isolated = true })
		offer(p.isolated, "rejoin", p, container.Rejoin, func() { p.isolated = false })
		if p.down || p.paused {
			continue
		}
		for i, daemon := range p.daemons {
			offerShared(daemon, !p.isolated && !slices.ContainsFunc(p.daemons[:i], (*walkPart).isDown))
		}
	}
	return moves
}

func TestFaultWalk(t *testing.T) {
	t.Parallel()
	first, began, failures := *walkSeed, time.Now(), 0
	if first == 0 {
		first = uint64(rand.Uint32())
	}
	for i := range uint64(*walkCount) {
		if !t.Run(fmt.Sprint("seed ", first+i), func(t *testing.T) { walkFaults(t, first+i) }) {
			failures++
		}
	}
	t.Logf("soak: %d walks of %d fault verbs (SEED=%d), in %.0f s: %d failed", *walkCount, *walkSteps, first, time.Since(began).Seconds(), failures)
}

func walkFaults(t *testing.T, seed uint64) {
	c := labtest.New(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}})
	ctx := limited(t)
	require.NoError(t, c.AddAccount(ctx, "physics"))
	run(t, ctx, c.Login(), "touch", "/shared/kept", "/home/alice/kept")
	before := requireRecordedJob(t, ctx, c)

	walk, random := newFaultWalk(c), rand.New(rand.NewPCG(seed, 0))
	for step := 1; ; step++ {
		moves := walk.moves()
		undoing := slices.DeleteFunc(slices.Clone(moves), func(move walkMove) bool { return !move.undo })
		if step > *walkSteps && len(undoing) == 0 {
			break
		}
		// Left to chance, faults would pile up and few starts be tried.
		if len(undoing) > 0 && (step > *walkSteps || random.IntN(5) < 2) {
			moves = undoing
		}
		move, began := moves[random.IntN(len(moves))], time.Now()
		ctx, cancel := context.WithTimeout(labtest.Context(t), stretched(2*time.Minute))
		err := move.do(ctx)
		cancel()
		require.NoError(t, err, "step %d: %s", step, move.name)
		move.after()
		t.Logf("step %d: %s (%.1f s)", step, move.name, time.Since(began).Seconds())
	}

	ctx = limited(t)
	require.NoError(t, c.Health(ctx))
	run(t, ctx, c.Login(), "ls", "/shared/kept", "/home/alice/kept")
	assert.Contains(t, run(t, ctx, c.Login(), "sacctmgr", "--noheader", "show", "account"), "physics")
	assert.NotEqual(t, before.ID, requireRecordedJob(t, ctx, c).ID)
	assert.Contains(t, run(t, ctx, c.Login(), "sacct", "--noheader", "--duplicates", "--format=state", "--jobs="+before.ID), "COMPLETED")
}
