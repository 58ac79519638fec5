package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// outage names the state that an event begins or ends on its container, such as "down" or "slurmd paused", if there is one.
func (e Event) outage() (name string, begins bool) {
	daemon, _, _ := strings.Cut(e.Detail, " ")
	switch e.Kind {
	case EventStopped, EventKilled, EventDied, EventStarted:
		return strings.TrimSpace(daemon + " down"), e.Kind != EventStarted
	case EventPaused, EventResumed:
		return strings.TrimSpace(daemon + " paused"), e.Kind == EventPaused
	case EventIsolated, EventRejoined:
		return "isolated", e.Kind == EventIsolated
	case EventGPUTaken, EventGPUReturned:
		return "GPU " + e.Detail + " taken", e.Kind == EventGPUTaken
	}
	return "", false
}

// lastingOutages are the events whose outages nothing has ended.
func lastingOutages(events []Event) []Event {
	var lasting []Event
	for _, event := range events {
		name, begins := event.outage()
		lasting = slices.DeleteFunc(lasting, func(earlier Event) bool {
			earlierName, _ := earlier.outage()
			replaced := slices.Contains([]EventKind{EventRemoved, EventAdded, EventLaunched}, event.Kind)
			// What goes down or comes up is no longer paused, and a container takes its daemons along.
			daemon, restarts := strings.CutSuffix(name, "down")
			outlastsRestart := earlier.Kind == EventIsolated || earlier.Kind == EventGPUTaken
			return earlier.Container == event.Container &&
				(earlierName == name || replaced || restarts && !outlastsRestart && strings.HasPrefix(earlierName, daemon))
		})
		if begins {
			lasting = append(lasting, event)
		}
	}
	return lasting
}

// outageClues are the faults that are still in force, ready to follow a message: a forgotten one is often why a wait failed.
func (c *core) outageClues(ctx context.Context) string {
	const most = 4
	ctx, cancel := clueContext(ctx)
	defer cancel()
	events, _ := c.events(ctx)
	lasting := lastingOutages(events)
	var lines []string
	for _, event := range lasting[max(0, len(lasting)-most):] {
		line := fmt.Sprintf("%s was %s", event.Container, event.Kind)
		if daemon, how, _ := strings.Cut(event.Detail, " "); event.Kind == EventDied {
			line = fmt.Sprintf("%s on %s %s", daemon, event.Container, how)
		} else if event.Kind == EventGPUTaken {
			line = fmt.Sprintf("GPU %s was taken from %s", event.Detail, event.Container)
		} else if daemon != "" {
			line = daemon + " on " + line
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n  faults in force:" + indented(strings.Join(lines, "\n"))
}
