package lab

import (
	"context"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
)

// An EventKind is something that was done to a lab, or that happened in it.
type EventKind string

// The kinds of event. The first five are of a container, or of the one daemon that Event.Detail names.
const (
	EventStarted  EventKind = journal.Started
	EventStopped  EventKind = journal.Stopped
	EventKilled   EventKind = journal.Killed
	EventPaused   EventKind = journal.Paused
	EventResumed  EventKind = journal.Resumed
	EventIsolated EventKind = journal.Isolated
	EventRejoined EventKind = journal.Rejoined
	EventDied     EventKind = journal.Died
	EventAdded    EventKind = journal.Added
	EventRemoved  EventKind = journal.Removed

	// Event.Detail is the GPU's index.
	EventGPUTaken    EventKind = journal.GPUTaken
	EventGPUReturned EventKind = journal.GPUReturned

	// EventAdvanced is the end of a jump of the clock. Event.Detail is its length, such as "1d12h".
	EventAdvanced EventKind = journal.Advanced

	// EventLimitMissed is of jobs that were submitted while a limit did not hold. Event.Detail is the error of [Cluster.EnforceLimits].
	EventLimitMissed EventKind = journal.LimitMissed
)

// An Event is one entry of the lab's journal.
type Event struct {
	// Time is by the lab's clock.
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Container is the host name.
	Container string `json:"container"`
	Detail    string `json:"detail,omitempty"`
}

// Events returns what every process has done to the lab since it started or was reset, oldest first.
func (c *Cluster) Events(ctx context.Context) (events []Event, err error) {
	entries, err := c.volume.Journal(ctx)
	for _, entry := range entries {
		events = append(events, Event{entry.Time, EventKind(entry.Kind), entry.Host, entry.Detail})
	}
	return events, err
}
