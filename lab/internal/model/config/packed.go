package config

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// LongestPackedName is that of a group with PerContainer, whose containers are called after it.
const LongestPackedName = 50

// runningNodes counts what the groups so far keep up.
type runningNodes struct{ containers, packed int }

func (r *runningNodes) add(g NodeGroup, compact bool) error {
	switch {
	case compact && g.PerContainer > 0:
		return fieldErrorf("PerContainer", "a compact lab has one container: leave out per_container, or compact")
	case compact:
		r.packed += g.Count
	case g.PerContainer > 0:
		r.packed += g.Count
		r.containers += (g.Count + g.PerContainer - 1) / g.PerContainer
	default:
		r.containers += g.Count
	}
	switch {
	case r.packed > MaxPackedNodes:
		return fieldErrorf("Count", "the groups so far run %d packed nodes, and a lab can run %d", r.packed, MaxPackedNodes)
	case r.containers > MaxRunningNodes:
		return fieldErrorf("Count", "the groups so far run %d containers of nodes, and a lab can run %d: put more nodes in each, with per_container", r.containers, MaxRunningNodes)
	}
	return nil
}

// HasPacked reports whether some hosts share a container.
func (c Config) HasPacked() bool {
	return c.Compact || slices.ContainsFunc(c.Nodes, func(g NodeGroup) bool { return g.PerContainer > 0 })
}

// checkPacked refuses what hosts that share a container cannot each have.
func (c Config) checkPacked() error {
	if !c.HasPacked() {
		return nil
	}
	if c.Compact && c.BackupController {
		return fieldErrorf("BackupController", "a backup controller needs an address of its own, and a compact lab has only one")
	}
	users := slurm.ConfOf(c.Conf.Slurm)
	for _, key := range []string{"SlurmdSpoolDir", "SlurmdPidFile", "SlurmdLogFile"} {
		place := users.Get(key)
		isOwn := filetree.Within(place, "/run", "/var/run", "/var/log/slurm")
		if place != "" && !isOwn && !strings.Contains(place, "%n") && !strings.Contains(place, "%h") {
			return fieldErrorf("Conf.Slurm"+keyField(key), "the nodes of one container would all use %s: put %%n in it", place)
		}
	}
	return nil
}
