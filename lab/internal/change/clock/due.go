// Package clock moves a lab's time. Slurm does what is due when it next looks, so after one long jump every job would end
// at the jump's end. The clock therefore goes in hops, from each thing that falls due to the next, and waits for Slurm at each stop.
package clock

import (
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// period is how often slurmctld checks time limits. After a hop of that length it does so at once.
	period = 30 * time.Second
	// earliestWarning is the most that --signal can ask for.
	earliestWarning = 65535 * time.Second
)

// A job is one that has not ended. The tasks of an array that have yet to start are one.
type job struct {
	id, reason string
	state      slurm.JobState
	// host runs its batch script, if it has one.
	host  string
	nodes []string
	// start and end are forecasts while it waits.
	eligible, start, end, deadline time.Time
	limit, least                   time.Duration
	// delays are those of "after:ID+MINUTES", by ID.
	delays map[string]time.Duration
	tres   map[string]float64
}

func (j job) runs() bool  { return j.state == slurm.Running }
func (j job) waits() bool { return j.state == slurm.Pending }

// inTransit reports whether the job will go on to another state with no help from the clock.
func (j job) inTransit() bool { return j.state == slurm.Completing || j.state == slurm.Configuring }

// mayStart reports whether a scheduler would consider the job.
func (j job) mayStart() bool {
	return j.waits() && !slices.ContainsFunc([]string{"BeginTime", "Dependency", "JobHeld"}, func(reason string) bool {
		return strings.HasPrefix(j.reason, reason)
	})
}

// awaitsDecay reports whether the job is over a limit on past use.
func (j job) awaitsDecay() bool {
	return j.waits() && strings.Contains(j.reason, "Grp") && (strings.HasSuffix(j.reason, "Minutes") || strings.Contains(j.reason, "Wall"))
}

// A span is a run of a job as Slurm has planned it, in seconds since 1970.
type span struct{ start, end int64 }

func (j job) span() span { return span{j.start.Unix(), j.end.Unix()} }

// rules are the settings that say when things fall due.
type rules struct {
	// overruns are how long jobs may outlast their limits, in any partition. reservationOverrun is the same for a reservation's end.
	overruns           []time.Duration
	reservationOverrun time.Duration
	// passes are the intervals of the schedulers.
	passes []time.Duration
	// idles are the times after which a node is powered down.
	idles []time.Duration

	keepsUsage, resetsUsage, enforcesLimits bool
	halfLife                                time.Duration
	stateFolder                             string
}

// A situation is the lab at a stop.
type situation struct {
	// stop is when the clock landed, and changed is the last stop at which something happened.
	now, stop, changed time.Time
	jobs               []job
	// starts has those of the jobs that the controller remembers, ended or not, by ID.
	starts map[string]time.Time
	// warnings are how long before its end a job is signalled. A span is missing while that is not known.
	warnings map[span][]time.Duration
	// others are what falls due apart from jobs: reservations, steps, sleeps, idle nodes and limits on use.
	others []time.Time
}

// dues are the times at which something may happen. To stop at one too many costs only time.
func (s situation) dues(r rules) []time.Time {
	dues := slices.Clone(s.others)
	for _, j := range s.jobs {
		switch {
		case j.waits():
			dues = append(dues, j.eligible)
			if !j.deadline.IsZero() {
				late := j.deadline.Add(time.Second)
				dues = append(dues, late, late.Add(-j.limit), late.Add(-j.least))
			}
			for id, delay := range j.delays {
				dues = append(dues, s.starts[id].Add(delay))
			}
		case j.runs():
			dues = append(dues, j.end)
			for _, overrun := range r.overruns {
				dues = append(dues, j.end.Add(overrun))
			}
			dues = append(dues, s.warningsOf(j)...)
		}
	}
	if r.resetsUsage {
		midnight := s.stop.Truncate(day).Add(day)
		dues = append(dues, midnight.Add(-period), midnight)
	}
	return dues
}

func (s situation) warningsOf(j job) (dues []time.Time) {
	if j.limit == 0 {
		return nil
	}
	warnings, known := s.warnings[j.span()]
	if !known {
		// Any minute may be the one.
		return []time.Time{slices.MaxFunc([]time.Time{j.end.Add(-earliestWarning - period), s.stop.Add(2 * period)}, time.Time.Compare)}
	}
	for _, warning := range warnings {
		// Slurm sends it at the last check that is not too late.
		dues = append(dues, j.end.Add(-warning-period))
	}
	return dues
}

// nextHop returns how far to go, out of what is left, and whether something falls due there.
func (s situation) nextHop(r rules, left time.Duration) (length time.Duration, due bool) {
	length = left
	stopAt := func(t time.Time) bool {
		wait := duration.WholeSeconds(t.Sub(s.now))
		if !t.After(s.stop) || wait > length {
			return false
		}
		length = wait
		return true
	}
	for _, t := range s.dues(r) {
		due = stopAt(t) || due
	}
	untilDue := length

	// One thing leads to another, so Slurm's checks and schedulers get another turn after each.
	stopAt(s.changed.Add(period))
	if slices.ContainsFunc(s.jobs, job.mayStart) {
		for _, pass := range r.passes {
			stopAt(s.changed.Add(pass))
		}
	}
	if slices.ContainsFunc(s.jobs, job.inTransit) {
		// It is stuck, and a timeout may free it. The hops double.
		stopAt(s.now.Add(max(period, s.stop.Sub(s.changed))))
	}
	if r.keepsUsage && r.halfLife > 0 && slices.ContainsFunc(s.jobs, func(j job) bool { return j.runs() || j.awaitsDecay() }) {
		// Slurm decays a hop's usage as if all of it came at the hop's start. At this length that loses under 2%,
		// and of what is 7 half-lives old under 1% is left.
		stopAt(s.now.Add(max(r.halfLife/20, 5*time.Minute, untilDue-7*min(r.halfLife, duration.Longest))))
	}
	if r.keepsUsage && due && untilDue >= 2*period && len(s.jobs) > 0 {
		// Or a node that comes free could be given away by the priorities of the last stop. And a job that ends
		// before Slurm has counted the hop would lose that usage, unless limits are enforced.
		stopAt(s.now.Add(untilDue - period))
	}
	if len(s.jobs) > 0 && left >= 2*period {
		// Limits and priorities follow from the usage that the turn before has counted.
		stopAt(s.now.Add(left - period))
	}

	if length = max(length, period); left-length < period {
		length = left
	}
	return length, due && length >= untilDue
}

const day = 24 * time.Hour
