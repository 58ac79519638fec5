package journal

import (
	"fmt"
	"slices"
	"strings"
)

// Outage names the state that an event begins or ends on its container, such as "down" or "slurmd paused", if there is one.
func (e Entry) Outage() (name string, begins bool) {
	daemon, _, _ := strings.Cut(e.Detail, " ")
	switch e.Kind {
	case Stopped, Killed, Died, Started:
		return strings.TrimSpace(daemon + " down"), e.Kind != Started
	case Paused, Resumed:
		return strings.TrimSpace(daemon + " paused"), e.Kind == Paused
	case Isolated, Rejoined:
		return "isolated", e.Kind == Isolated
	case GPUTaken, GPUReturned:
		return "GPU " + e.Detail + " taken", e.Kind == GPUTaken
	}
	return "", false
}

// LastingOutages are the events whose outages nothing has ended.
func LastingOutages(events []Entry) []Entry {
	var lasting []Entry
	for _, event := range events {
		name, begins := event.Outage()
		lasting = slices.DeleteFunc(lasting, func(earlier Entry) bool {
			earlierName, _ := earlier.Outage()
			replaced := slices.Contains([]string{Removed, Added, Launched}, event.Kind)
			// What goes down or comes up is no longer paused, and a container takes its daemons along.
			daemon, restarts := strings.CutSuffix(name, "down")
			outlastsRestart := earlier.Kind == Isolated || earlier.Kind == GPUTaken
			return earlier.Host == event.Host &&
				(earlierName == name || replaced || restarts && !outlastsRestart && strings.HasPrefix(earlierName, daemon))
		})
		if begins {
			lasting = append(lasting, event)
		}
	}
	return lasting
}

// DescribeOutage puts the entry that began an outage in words.
func (e Entry) DescribeOutage() string {
	switch daemon, how, _ := strings.Cut(e.Detail, " "); {
	case e.Kind == Died:
		return fmt.Sprintf("%s on %s %s", daemon, e.Host, how)
	case e.Kind == GPUTaken:
		return fmt.Sprintf("GPU %s was taken from %s", e.Detail, e.Host)
	case daemon != "":
		return fmt.Sprintf("%s on %s was %s", daemon, e.Host, e.Kind)
	}
	return fmt.Sprintf("%s was %s", e.Host, e.Kind)
}
