package lab

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// An EventKind is something that was done to a lab, or that happened in it.
type EventKind string

// The kinds of event. The first five are of a container, or of the one daemon that Event.Detail names.
const (
	EventStarted  EventKind = "started"
	EventStopped  EventKind = "stopped"
	EventKilled   EventKind = "killed"
	EventPaused   EventKind = "paused"
	EventResumed  EventKind = "resumed"
	EventIsolated EventKind = "isolated"
	EventRejoined EventKind = "rejoined"
	EventDied     EventKind = "died"
	EventAdded    EventKind = "added"
	EventRemoved  EventKind = "removed"

	// Event.Detail is the GPU's index.
	EventGPUTaken    EventKind = "gpu-taken"
	EventGPUReturned EventKind = "gpu-returned"
)

// An Event is one entry of the lab's journal.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Container is the host name.
	Container string `json:"container"`
	Detail    string `json:"detail,omitempty"`
}

// Events returns what every process has done to the lab since it started or was reset, oldest first.
func (c *Cluster) Events(ctx context.Context) ([]Event, error) { return c.events(ctx) }

func (c *core) events(ctx context.Context) ([]Event, error) {
	journal, err := c.readVolume(ctx, dataDir+"/events")
	return parseEvents(string(journal)), err
}

// parseEvents reads the lines that "record" in the image's common.sh writes.
func parseEvents(journal string) []Event {
	var events []Event
	for line := range strings.Lines(journal) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		microseconds, err := strconv.ParseInt(strings.Replace(fields[0], ".", "", 1), 10, 64)
		if err == nil && len(fields) == 4 {
			events = append(events, Event{time.UnixMicro(microseconds).UTC(), EventKind(fields[1]), fields[2], fields[3]})
		}
	}
	return events
}

// record adds to the journal. It cannot fail the action that it records: the lab may have no container left to write with.
func (c *core) record(ctx context.Context, kind EventKind, host, detail string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(10*time.Second))
	defer cancel()
	_, _ = c.query(ctx, script(`record "$@"`, string(kind), host, detail)...)
}

// stoppedOnPurpose reports whether the last word on a container was to stop or kill it.
func stoppedOnPurpose(events []Event, host string) bool {
	for _, event := range slices.Backward(events) {
		if event.Container != host || event.Detail != "" {
			continue
		}
		switch event.Kind {
		case EventStopped, EventKilled:
			return true
		case EventStarted:
			return false
		}
	}
	return false
}
