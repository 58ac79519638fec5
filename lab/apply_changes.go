package lab

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The events of [Cluster.Apply]. They name no container.
const (
	EventApplied    EventKind = journal.Applied    // Event.Detail lists the keys that changed, or the nodes that got new hardware
	EventRolledBack EventKind = journal.RolledBack // Event.Detail is the cause
)

// Changes are what [Cluster.Apply] did, or would do. For the lab's own configuration they are empty.
type Changes struct {
	// Settings are the values that differ.
	Settings []Change `json:"settings,omitempty"`
	// Restarted are the daemons that are restarted wherever they run.
	Restarted []DaemonName `json:"restarted,omitempty"`
	// Launched are the nodes that get a container, and Removed those that lose theirs.
	Launched []string `json:"launched,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	// Kept are the running nodes whose launch spec is not the one that a new node of their group gets.
	Kept []string `json:"kept,omitempty"`
}

// A Change is one value that differs. Old or New is empty if the key is not set on that side.
type Change struct {
	// Key is the value's place in lab.yaml, such as "nodes.gpu.max" or "conf.slurm.MaxJobCount",
	// or in the accounts dump, such as "accounts.qos.short.MaxJobsPU".
	Key string `json:"key"`
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// String is the change on one line, as in "nodes.gpu.max: 5 -> 10".
func (c Change) String() string { return update.Change(c).String() }

// changesOf describes an update. made are the hosts that were made again before it.
func changesOf(u *update.Update, made []string) Changes {
	if u == nil {
		return Changes{Launched: made}
	}
	changes := Changes{Launched: slices.Concat(made, plan.Names(u.Launch)), Removed: u.Removed, Kept: u.Kept}
	for _, setting := range u.Settings {
		changes.Settings = append(changes.Settings, Change(setting))
	}
	for _, daemon := range plan.Daemons {
		if len(u.Restart[daemon.Name]) > 0 {
			changes.Restarted = append(changes.Restarted, DaemonName(daemon.Name))
		}
	}
	return changes
}

// String has a line for each setting, and then for each kind of action.
func (c Changes) String() string {
	if len(c.Settings)+len(c.Launched) == 0 {
		return "no changes"
	}
	var lines, daemons []string
	for _, change := range c.Settings {
		lines = append(lines, change.String())
	}
	for _, daemon := range c.Restarted {
		daemons = append(daemons, string(daemon))
	}
	action := func(verb, subjects string) {
		if subjects != "" {
			lines = append(lines, verb+" "+subjects)
		}
	}
	action("restart", strings.Join(daemons, ", "))
	action("launch", slurm.CompressHostList(c.Launched))
	action("remove", slurm.CompressHostList(c.Removed))
	action("keep the launch spec of", slurm.CompressHostList(c.Kept))
	return strings.Join(lines, "\n")
}
