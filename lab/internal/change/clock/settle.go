package clock

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// These are in real time, and stretched for a slow engine.
const (
	// calm is how long nothing must change. It outlasts the wait of slurmctld's threads, which the image's clock.sh sets.
	calm = 75 * time.Millisecond
	// controllerLimit is for what the controller must do after each hop.
	controllerLimit = time.Minute
	// transitLimit is for a job that starts or ends, and a message to a node. It outlasts the stock KillWait.
	transitLimit = 45 * time.Second
	// workLimit is for a job to reach its next sleep, and restlessLimit takes its place after one has not.
	workLimit     = 3 * time.Second
	restlessLimit = 300 * time.Millisecond
	backfillLimit = time.Second
)

// An arrival says what to wait for at a stop.
type arrival struct {
	// landed is zero before the first hop.
	landed time.Time
	// checks is true if the hop was long enough to set off the controller's checks, and backfills if it is that scheduler's turn.
	checks, backfills bool
	// due is true if jobs may have something to react to.
	due bool
}

// A look is the controller at one moment.
type look struct {
	pulse
	decayed  time.Time
	sleepers []time.Time
	jobs     []job
	starts   map[string]time.Time
}

func (m *mover) look(ctx context.Context) (l look, err error) {
	// In this order, the jobs are no older than the checks that the pulse tells of.
	out, err := m.Run(ctx, "sdiag")
	if err != nil {
		return l, err
	}
	if l.pulse, err = parsePulse(string(out)); err != nil {
		return l, err
	}
	if out, err = m.Look(ctx, m.rules.stateFolder); err != nil {
		return l, err
	}
	times, err := parseNumbers(string(out))
	if err != nil || len(times) == 0 {
		return l, fmt.Errorf("the image's clock printed %.80q", out)
	}
	l.decayed = time.Unix(times[0], 0)
	for _, end := range times[1:] {
		l.sleepers = append(l.sleepers, time.Unix(end, 0).UTC())
	}
	delimiter := slurm.NewDelimiter()
	out, err = m.Run(ctx, "squeue", "--noheader", "--all", "--states=all", "--sort=i", "--Format="+slurm.SqueueFormat(jobColumns, delimiter))
	if err != nil {
		return l, err
	}
	l.jobs, l.starts, err = parseJobs(string(out), delimiter)
	return l, err
}

// owed names what the controller has yet to do after a hop.
func (l look) owed(r rules, a arrival) string {
	switch {
	case a.checks && l.counted.Before(a.landed):
		return "checked its jobs"
	case a.checks && r.keepsUsage && l.decayed.Before(a.landed):
		return "counted usage"
	case l.records > 0:
		return "sent its records to slurmdbd"
	}
	return ""
}

// underWay names what a hop would now cut short.
func (l look) underWay() (names []string) {
	if l.messages > 0 || l.backfilling {
		names = append(names, fmt.Sprint("messages at ", l.counted.Unix()))
	}
	for _, j := range l.jobs {
		if j.inTransit() {
			names = append(names, j.id+" "+string(j.state))
		}
	}
	for _, end := range l.sleepers {
		if !end.After(l.now) {
			names = append(names, fmt.Sprint("a sleep until ", end.Unix()))
		}
	}
	return names
}

// outline changes when a job comes, goes, starts or is put back in the queue.
func outline(jobs []job) string {
	var text strings.Builder
	for _, j := range jobs {
		fmt.Fprintln(&text, j.id, j.state, j.eligible.Unix())
	}
	return text.String()
}

// An activity is what the jobs are doing on their nodes.
type activity struct {
	// unlaunched names the containers in which a batch script has yet to begin.
	unlaunched []string
	working    bool
	processes  string
}

func (m *mover) activity(ctx context.Context, containerOf map[string]string, jobs []job) (act activity, err error) {
	scripts := map[string]int64{}
	for _, j := range jobs {
		for _, node := range j.nodes {
			if container := containerOf[node]; container != "" && j.runs() {
				scripts[container] += 0
				if node == j.host {
					scripts[container]++
				}
			}
		}
	}
	containers := slices.Sorted(maps.Keys(scripts))
	outputs := make([][]byte, len(containers))
	var all errgroup.Group
	all.SetLimit(8)
	for i, container := range containers {
		all.Go(func() (err error) { outputs[i], err = m.Jobs(ctx, container); return err })
	}
	if err := all.Wait(); err != nil {
		return act, err
	}
	for i, container := range containers {
		numbers, err := parseNumbers(string(outputs[i]))
		if err != nil || len(numbers) < 2 {
			return act, fmt.Errorf("the image's clock printed %.80q", outputs[i])
		}
		if numbers[0] < scripts[container] {
			act.unlaunched = append(act.unlaunched, fmt.Sprint(container, " lacks ", scripts[container]-numbers[0]))
		}
		act.working, act.processes = act.working || numbers[1] > 0, act.processes+fmt.Sprintln(numbers[2:])
	}
	return act, nil
}

// settle returns when Slurm and the jobs have done what the last hop gave them to do, and nothing is on its way.
func (m *mover) settle(ctx context.Context, a arrival) error {
	var (
		containerOf                 map[string]string
		lastJobs, lastProcesses     = outline(m.jobs), ""
		began                       = time.Now()
		progressed, moving, stirred = began, began, began
	)
	past := func(since time.Time, limit time.Duration) bool { return time.Since(since) >= local.Stretch(limit) }
	for ; ; poll.Pause(ctx, 10*time.Millisecond) {
		looked := time.Now()
		l, err := m.look(ctx)
		if err != nil {
			return err
		}
		if owed := l.owed(m.rules, a); owed != "" {
			if past(progressed, controllerLimit) {
				return fmt.Errorf("slurmctld has not %s in %s", owed, local.Stretch(controllerLimit))
			}
			moving = time.Now()
			continue
		}
		if jobs := outline(l.jobs); jobs != lastJobs {
			lastJobs, a.due, progressed, moving = jobs, true, time.Now(), time.Now()
		}

		var act activity
		if a.due && slices.ContainsFunc(l.jobs, job.runs) {
			if containerOf == nil || !moving.Before(looked) {
				if containerOf, err = m.Containers(ctx); err != nil {
					return err
				}
			}
			if act, err = m.activity(ctx, containerOf, l.jobs); err != nil {
				return err
			}
		}
		if act.working || act.processes != lastProcesses {
			lastProcesses, stirred = act.processes, time.Now()
		}
		awaited := slices.DeleteFunc(append(l.underWay(), act.unlaunched...), func(name string) bool { return m.stuck[name] })
		if len(awaited) > 0 || a.backfills && l.backfilled.Before(a.landed) && slices.ContainsFunc(l.jobs, job.mayStart) && !past(began, backfillLimit) {
			moving = time.Now()
		}
		if past(progressed, transitLimit) {
			for _, name := range awaited {
				m.stuck[name] = true
			}
		}

		patience := workLimit
		if m.restless {
			patience = restlessLimit
		}
		asleep := looked.Sub(stirred) >= local.Stretch(calm)
		// Jobs that come and go for ever must not hold the clock still.
		if looked.Sub(moving) >= local.Stretch(calm) && (asleep || past(moving, patience)) || past(began, 4*transitLimit) {
			if a.due {
				m.restless = !asleep
			}
			m.arrive(a, l)
			return nil
		}
	}
}

func (m *mover) arrive(a arrival, l look) {
	m.now, m.stop, m.jobs, m.others = l.now, a.landed, l.jobs, l.sleepers
	if a.landed.IsZero() {
		m.stop = l.now
	}
	if a.due {
		m.changed = m.stop
	}
	maps.Copy(m.starts, l.starts)
}
