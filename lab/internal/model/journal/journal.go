// Package journal reads the lab's journal of events, and says what follows from it. It is pure.
package journal

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// The kinds of entry. Package lab describes each, as an EventKind.
const (
	Started     = "started"
	Stopped     = "stopped"
	Killed      = "killed"
	Paused      = "paused"
	Resumed     = "resumed"
	Isolated    = "isolated"
	Rejoined    = "rejoined"
	Died        = "died"
	Added       = "added"
	Removed     = "removed"
	GPUTaken    = "gpu-taken"
	GPUReturned = "gpu-returned"
	Applied     = "applied"
	RolledBack  = "rolled-back"
	Upgraded    = "upgraded"
	Advanced    = "advanced"
	LimitMissed = "limit-missed"

	PowerUp         = "power-up"
	PowerDown       = "power-down"
	Requested       = "requested"
	Launched        = "launched"
	Joining         = "joining"
	Ready           = "ready"
	LaunchFailed    = "launch-failed"
	Lost            = "lost"
	AutoscalerError = "autoscaler-error"
)

// An Entry is one line of the journal.
type Entry struct {
	Time               time.Time
	Kind, Host, Detail string
}

// Parse reads the lines that the image's common.sh writes.
func Parse(text string) []Entry {
	var entries []Entry
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		microseconds, err := strconv.ParseInt(strings.Replace(fields[0], ".", "", 1), 10, 64)
		if err == nil && len(fields) == 4 {
			entries = append(entries, Entry{time.UnixMicro(microseconds).UTC(), fields[1], fields[2], fields[3]})
		}
	}
	return entries
}

// StoppedOnPurpose reports whether the last word on a host was to stop or kill it.
func StoppedOnPurpose(entries []Entry, host string) bool {
	for _, entry := range slices.Backward(entries) {
		if entry.Host != host || entry.Detail != "" {
			continue
		}
		switch entry.Kind {
		case Stopped, Killed:
			return true
		case Started:
			return false
		}
	}
	return false
}
