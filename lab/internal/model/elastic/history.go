// Package elastic decides what keeps a lab's pools as its configuration says. It is pure: it is told
// the journal, Slurm's nodes and the engine's containers, and answers with steps.
package elastic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
)

// A Launch is one attempt to give a node a container. A time is zero until it has come.
type Launch struct {
	ID, Node string
	// Pooled is false for a launch that the autoscaler did not make: whoever made it waits for it.
	Pooled bool

	Requested, Started, Joining, Ready, Failed, Lost, Removed time.Time
	// Cause says why it failed.
	Cause string
	// Death tells of a daemon that died before the launch was ready.
	Death string
	// Halted is true while a test has the container stopped on purpose.
	Halted bool
}

// Over reports whether nothing more will come of the launch, though its container may be left.
func (l Launch) Over() bool { return !l.Failed.IsZero() || !l.Lost.IsZero() || !l.Removed.IsZero() }

// Underway reports whether the autoscaler has yet to see the launch through.
func (l Launch) Underway() bool { return l.Pooled && !l.Over() && l.Ready.IsZero() }

// Replay returns the launches that a journal tells of, oldest first.
func Replay(entries []journal.Entry) []Launch {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return a.Time.Compare(b.Time) })
	var launches []Launch
	latest := map[string]int{}
	for _, entry := range entries {
		i, known := latest[entry.Host]
		begins := entry.Kind == journal.Requested || entry.Kind == journal.Launched
		if begins && (!known || launches[i].ID != entry.Detail) {
			if known && launches[i].hasContainer() {
				launches[i].Removed = entry.Time // A node has one container at a time.
			}
			i, known = len(launches), true
			latest[entry.Host] = i
			launches = append(launches, Launch{ID: entry.Detail, Node: entry.Host, Pooled: entry.Kind == journal.Requested, Requested: entry.Time})
		}
		if known {
			launches[i].take(entry)
		}
	}
	return launches
}

func (l Launch) hasContainer() bool { return !l.Started.IsZero() && l.Removed.IsZero() }

func (l *Launch) take(entry journal.Entry) {
	once := func(t *time.Time) {
		if t.IsZero() {
			*t = entry.Time
		}
	}
	switch entry.Kind {
	case journal.Launched:
		once(&l.Started)
	case journal.Joining:
		once(&l.Joining)
	case journal.Ready:
		once(&l.Ready)
	case journal.LaunchFailed:
		once(&l.Failed)
		_, cause, _ := strings.Cut(entry.Detail, " ")
		l.Cause = cmp.Or(l.Cause, cause)
	case journal.Lost:
		once(&l.Lost)
	case journal.Removed:
		once(&l.Removed)
	case journal.Died:
		if l.Underway() {
			l.Death = entry.Detail
		}
	case journal.Stopped, journal.Killed, journal.Started:
		if entry.Detail == "" { // Otherwise it is of one daemon.
			l.Halted = entry.Kind != journal.Started
		}
	}
}

// launchID names a node's nth launch: node1, node1.2, node1.3. The image's launch.sh counts in the same way.
func launchID(node string, n int) string {
	if n == 1 {
		return node
	}
	return node + "." + strconv.Itoa(n)
}

// Count returns the most containers that the launches had at once, and how many they have now.
func Count(launches []Launch) (peak, final int) {
	type change struct {
		at time.Time
		by int
	}
	var changes []change
	for _, l := range launches {
		if l.Started.IsZero() {
			continue
		}
		changes = append(changes, change{l.Started, 1})
		if end := cmp.Or(l.Lost, l.Removed); !end.IsZero() {
			changes = append(changes, change{end, -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), a.by-b.by) })
	for _, each := range changes {
		final += each.by
		peak = max(peak, final)
	}
	return peak, final
}

const (
	firstBackoff   = 2 * time.Second
	longestBackoff = 30 * time.Second
)

// nextTry is when a group with these launches may launch again. The pause doubles with each round of
// failures since the last success; launches that were under way together make one round.
func nextTry(launches []Launch) time.Time {
	var success, failure time.Time
	for _, l := range launches {
		if l.Ready.After(success) {
			success = l.Ready
		}
	}
	var pause time.Duration
	for _, l := range launches {
		if !l.Failed.After(success) {
			continue
		}
		if l.Requested.After(failure) {
			pause = min(max(firstBackoff, 2*pause), longestBackoff)
		}
		if l.Failed.After(failure) {
			failure = l.Failed
		}
	}
	return failure.Add(pause)
}
