package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The most nodes that a lab runs at once: with a container each, and packed.
const (
	MaxRunningNodes = 256
	MaxPackedNodes  = 2000
)

// MaxDeclaredNodes counts those that start on demand too.
const MaxDeclaredNodes = 10_000

const (
	maxGPUs = 64
	maxCPUs = 65_533 // Slurm keeps the count in 16 bits, and reserves the top two values
)

// HostNames returns the names of all Max nodes of a resolved group. The first Count are always up.
func (g NodeGroup) HostNames() []string {
	if g.Names != "" {
		names, _ := slurm.ExpandHostList(g.Names) // validate has read it
		return names
	}
	names := make([]string, g.Max)
	for i := range names {
		names[i] = g.Name + strconv.Itoa(i+1)
	}
	return names
}

// Elastic reports whether a resolved group has nodes that start on demand.
func (g NodeGroup) Elastic() bool { return g.Max > g.Count && !g.External() }

// External reports whether a resolved group's nodes are only declared to Slurm, as a replay's are. They never have a host.
func (g NodeGroup) External() bool {
	return g.Count == 0 && strings.EqualFold(slurm.ConfOf(g.Conf).Get("State"), "EXTERNAL")
}

// ResolveSingle validates one node that is added to a running lab, whose Name is its exact host name.
// It returns the node as a resolved group of one. Partition stays as it was given.
func (g NodeGroup) ResolveSingle() (NodeGroup, error) {
	if g.Names+g.Omitted != "" || g.Count > 1 || g.Max > 1 || g.PerContainer != 0 {
		return NodeGroup{}, errors.New("a single node has a Name, and no Names, Omitted, Count, Max or PerContainer")
	}
	if err := naming.CheckHost(g.Name); err != nil {
		return NodeGroup{}, inField("Name", err)
	}
	g.Names, g.Count, g.Max = g.Name, 1, 1
	if err := g.validate(); err != nil {
		return NodeGroup{}, err
	}
	return Clone(g.withDefaults())
}

// validate checks all that can be known from the group alone, with or without its defaults.
func (g NodeGroup) validate() error {
	return cmp.Or(
		inField("Name", naming.Group.CheckOptional(g.Name)),
		g.checkCounts(),
		inField("Omitted", g.checkOmitted()),
		inField("Idle", checkIdle(g.Idle)),
		inField("CPUs", checkCount(g.CPUs, maxCPUs, "CPUs that a node can have")),
		inField("Memory", g.Memory.check()),
		inField("GPUs", g.GPUs.check()),
		g.checkShards(),
		inField("Type", naming.Feature.CheckOptional(g.Type)),
		inField("Features", checkDistinct(g.Features, naming.Feature.Check)),
		inField("Partition", naming.Partition.CheckOptional(g.Partition)),
		inField("Conf", checkSettings(g.Conf, checkLineValue, "NodeName", "NodeAddr", "NodeHostname", "Port")),
		inField("Gres", checkEach(g.Gres, checkOneLine)),
		inField("PreStart", checkHook(g.PreStart)),
		inField("PostStart", checkHook(g.PostStart)),
		inField("Data", checkEntries(g.Data, func(key, value string) error {
			return cmp.Or(naming.DataKey.Check(key), checkText(value))
		})),
		inField("Scratch", g.Scratch.check()),
		inField("ReadOnly", checkDistinct(g.ReadOnly, checkExportFolder)),
		inField("ReadWrite", checkDistinct(g.ReadWrite, func(folder string) error {
			if slices.Contains(g.ReadOnly, folder) {
				return fmt.Errorf("%q is also listed as read-only", folder)
			}
			return checkExportFolder(folder)
		})),
	)
}

func (g NodeGroup) checkCounts() error {
	if err := cmp.Or(
		inField("Count", checkCount(g.Count, MaxPackedNodes, "nodes that a lab can run")),
		inField("PerContainer", checkCount(g.PerContainer, MaxPackedNodes, "nodes that a lab can run")),
		inField("Max", checkCount(g.Max, MaxDeclaredNodes, "nodes that a lab can declare")),
	); err != nil {
		return err
	}
	if g.Max != 0 && g.Max < g.Count {
		return fieldErrorf("Max", "%d is less than the count, %d", g.Max, g.Count)
	}
	if g.Names == "" {
		g = g.withDefaults()
		return inField("Name", naming.CheckHost(cmp.Or(g.Name, defaultGroupName)+strconv.Itoa(g.Max)))
	}
	if err := checkOneLine(g.Names); err != nil {
		return inField("Names", err)
	}
	names, err := slurm.ExpandHostList(g.Names)
	size := max(g.Count, g.Max)
	switch {
	case err != nil:
		return inField("Names", err)
	case len(names) == 0:
		return fieldErrorf("Names", "%q holds no name", g.Names)
	case len(names) > MaxDeclaredNodes:
		return inField("Names", checkCount(len(names), MaxDeclaredNodes, "nodes that a lab can declare"))
	case g.Max == 0 && 0 < size && size < len(names):
		return fieldErrorf("Names", "%q is %d names, but the count is %d: leave the count out to run them all, "+
			"or set max to %[2]d to start the rest on demand", g.Names, len(names), g.Count)
	case size != 0 && size != len(names):
		return fieldErrorf("Names", "%q is %d names, but the group has %d nodes", g.Names, len(names), size)
	}
	for _, name := range names {
		if err := naming.CheckHost(name); err != nil {
			return inField("Names", err)
		}
	}
	return nil
}

// withDefaults fills in all but Name and Partition, which depend on the other groups.
func (g NodeGroup) withDefaults() NodeGroup {
	if g.Count == 0 && g.Max == 0 && !g.isAllOmitted() {
		g.Count = max(1, len(g.HostNames()))
	}
	g.Max = max(g.Max, g.Count)
	g.Idle = cmp.Or(g.Idle, 5*time.Second)
	g = g.withShardsApart()
	g.GPUs = g.GPUs.withPlainTypes()
	g.CPUs = cmp.Or(g.CPUs, 4)
	g.Memory = cmp.Or(g.Memory, 4*GiB)
	return g
}

func checkCount(count, limit int, what string) error {
	switch {
	case count < 0:
		return fmt.Errorf("%d is negative", count)
	case count > limit:
		return fmt.Errorf("%d is more than the %d %s", count, limit, what)
	}
	return nil
}

func checkIdle(idle time.Duration) error {
	if idle < 0 || idle%time.Second != 0 || idle > 365*24*time.Hour {
		return fmt.Errorf("%s is not a whole number of seconds, from one second to a year", idle)
	}
	return nil
}

func checkHook(command []string) error {
	if len(command) > 0 && command[0] == "" {
		return errors.New("the command's name is empty")
	}
	return checkEach(command, checkText)
}

// resolveGroups fills in valid groups, in place, and checks them against each other.
func resolveGroups(groups []NodeGroup, compact bool) error {
	var running runningNodes
	declared := 0
	for i, given := range groups {
		if err := given.validate(); err != nil {
			return inField(indexField(i), err)
		}
		groups[i] = given.withDefaults()
		declared += groups[i].Max
		if err := running.add(groups[i], compact); err != nil {
			return inField(indexField(i), err)
		}
		if declared > MaxDeclaredNodes {
			return fieldErrorf(indexField(i)+".Max", "the groups so far declare %d nodes, and a lab can declare %d", declared, MaxDeclaredNodes)
		}
	}
	if err := nameGroups(groups); err != nil {
		return err
	}
	groupOf := map[string]string{}
	return checkEach(groups, func(g NodeGroup) error {
		if g.PerContainer > 0 && len(g.Name) > LongestPackedName {
			return fieldErrorf("Name", "the name of a packed group may have %d letters, since its containers are called after it", LongestPackedName)
		}
		field := "Name"
		if g.Names != "" {
			field = "Names"
		}
		for _, host := range g.HostNames() {
			key := strings.ToLower(host) // name look-up ignores letter case
			if other, twice := groupOf[key]; twice {
				return fieldErrorf(field, "the node %s is already in the group %q", host, other)
			}
			groupOf[key] = g.Name
		}
		return nil
	})
}

// nameGroups gives each group a name of its own. One with only Names is called after
// the start of its first host name: "gpu[01-04]" is "gpu", or "gpu-2" when that is taken.
func nameGroups(groups []NodeGroup) error {
	taken := map[string]bool{}
	for i := range groups {
		g := &groups[i]
		if g.Name == "" && g.Names == "" {
			g.Name = defaultGroupName
		}
		if g.Name != "" && taken[g.Name] {
			return fieldErrorf(indexField(i)+".Name", "two groups are called %q: give each a name of its own", g.Name)
		}
		taken[g.Name] = true
	}
	for i := range groups {
		g := &groups[i]
		if g.Name != "" {
			continue
		}
		stem := cmp.Or(strings.TrimRight(g.HostNames()[0], "0123456789-_"), defaultGroupName)
		stem = stem[:min(len(stem), 56)] // leaves room for the number
		g.Name = stem
		for n := 2; taken[g.Name]; n++ {
			g.Name = stem + "-" + strconv.Itoa(n)
		}
		taken[g.Name] = true
	}
	return nil
}
