// Package verbs names what can be done to a container, a daemon or a GPU, for the command line and for script tests.
package verbs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
)

// A Verb is one action on a target.
type Verb[Target any] struct {
	Name string
	// Summary is a line of help.
	Summary string
	Do      func(Target, context.Context) error
}

// A Table is all the verbs for one kind of target.
type Table[Target any] []Verb[Target]

// Find returns the verb with that name, or an error that lists them all.
func (t Table[Target]) Find(name string) (Verb[Target], error) {
	var names []string
	for _, verb := range t {
		if verb.Name == name {
			return verb, nil
		}
		names = append(names, verb.Name)
	}
	return Verb[Target]{}, fmt.Errorf("%.40q is not one of %s", name, strings.Join(names, ", "))
}

// Container has the verbs of "node VERB NAME", but for add and rm, which are the cluster's AddNode and RemoveNode.
var Container = Table[*lab.Container]{
	{"stop", "Shut a host down in good order", (*lab.Container).Stop},
	{"start", "Start a host, and wait until its daemons serve", (*lab.Container).Start},
	{"restart", "Stop a host, then start it", (*lab.Container).Restart},
	{"kill", "End a host as a power cut would", (*lab.Container).Kill},
	{"pause", "Freeze a host, like a machine that hangs", (*lab.Container).Pause},
	{"resume", "Let a paused host go on", (*lab.Container).Resume},
	{"isolate", "Cut a host off the network", (*lab.Container).Isolate},
	{"rejoin", "Put a host back on the network, at its old address", (*lab.Container).Rejoin},
}

// Daemon has the verbs of "daemon VERB DAEMON".
var Daemon = Table[*lab.Daemon]{
	{"stop", "Shut a daemon down in good order", (*lab.Daemon).Stop},
	{"start", "Start a daemon, and wait until it serves", (*lab.Daemon).Start},
	{"restart", "Stop a daemon, then start it", (*lab.Daemon).Restart},
	{"kill", "End a daemon with SIGKILL", (*lab.Daemon).Kill},
	{"pause", "Freeze a daemon: requests reach it, and wait", (*lab.Daemon).Pause},
	{"resume", "Let a paused daemon go on", (*lab.Daemon).Resume},
}

// GPU has the verbs of "node VERB NAME INDEX".
var GPU = Table[*lab.GPU]{
	{"take-gpu", "Take a GPU from a node, which Slurm then drains", (*lab.GPU).Take},
	{"return-gpu", "Give a node its GPU back", (*lab.GPU).Return},
}

// homes has the container of each daemon, or "" for one that runs in many.
var homes = map[lab.DaemonName]string{
	lab.Slurmctld:  "controller",
	lab.Slurmrestd: "controller",
	lab.Slurmdbd:   "accounting",
	lab.MariaDB:    "accounting",
	lab.Sshd:       "login",
	lab.Slurmd:     "",
	lab.Munged:     "",
}

// DaemonNames lists the daemons in alphabetical order.
func DaemonNames() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		names = append(names, string(name))
	}
	return names
}

// FindDaemon returns a daemon of the container node. That may be empty for a daemon that has one usual container.
func FindDaemon(c *lab.Cluster, name, node string) (*lab.Daemon, error) {
	home, known := homes[lab.DaemonName(name)]
	if !known {
		return nil, fmt.Errorf("no daemon is called %.40q: they are %s", name, strings.Join(DaemonNames(), ", "))
	}
	if node == "" && home == "" {
		return nil, fmt.Errorf("%s can run on many hosts: say which with --node", name)
	}
	return c.Container(cmp.Or(node, home)).Daemon(lab.DaemonName(name)), nil
}

// Roles reads a list such as "login,nodes".
func Roles(list string) (roles []lab.Role) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "nodes" {
			name = string(lab.RoleNode)
		}
		roles = append(roles, lab.Role(name))
	}
	return roles
}
