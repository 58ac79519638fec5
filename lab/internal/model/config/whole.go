package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// UnusedPartition is where an import puts the nodes that are in none. A lab that omits them all does not have it.
const UnusedPartition = "slurmlab-unused"

// LeftOutFile is the one of WholeFiles in which an import lists what no lab can have of the site, with a NAME=VALUE on each line.
const LeftOutFile = "left-out.txt"

// Whole is lab.Config.Whole. It is for a Config that is not yet resolved, and leaves c as it is.
func (c Config) Whole() (Config, error) {
	if _, err := c.withDefaults(); err != nil {
		return Config{}, err
	}
	if c.SiteTooLarge {
		return Config{}, fmt.Errorf("the import could not record the whole site: it has more than %d nodes, or is too large for a lab.yaml", MaxDeclaredNodes)
	}
	c.Nodes = slices.Clone(c.Nodes)
	for i, g := range c.Nodes {
		if g.Omitted != "" {
			if g = g.withDefaults(); g.Names == "" {
				g.Name = cmp.Or(g.Name, defaultGroupName)
			}
			names := append(g.HostNames(), g.omittedNames()...)
			g.Names, g.Omitted, g.Max = slurm.CompressHostList(names), "", len(names)
			c.Nodes[i] = g
		}
	}
	if len(c.WholeFiles) > 0 {
		files := map[string]File{}
		maps.Copy(files, c.Files)
		for name, file := range c.WholeFiles {
			// The other stays beside it, so that an edit of either makes two Configs differ.
			if shrunk, has := files[name]; has {
				files[name+".shrunk"] = shrunk
			}
			files[name] = file
		}
		c.Files, c.WholeFiles = files, nil
	}
	if c.Accounts != "" {
		c.Users = c.everyUser()
	}
	if _, err := c.withDefaults(); err != nil {
		return Config{}, fmt.Errorf("the whole site is no valid lab: %w", err)
	}
	return c, nil
}

// everyUser lists those with a login, and then the others of the dump whose names a lab can have.
func (c Config) everyUser() []string {
	users := slices.Clone(c.logins())
	seen := setOf(users)
	for _, name := range accounts.Users(c.Accounts) {
		if !seen[name] && naming.User.Check(name) == nil {
			users, seen[name] = append(users, name), true
		}
	}
	return users
}

func (c Config) logins() []string {
	if len(c.Users) == 0 {
		return []string{"alice", "bob"}
	}
	return c.Users
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (g NodeGroup) omittedNames() []string {
	names, _ := slurm.ExpandHostList(g.Omitted) // checkOmitted has read it
	return names
}

// isAllOmitted is true of a group of which the lab has no node.
func (g NodeGroup) isAllOmitted() bool {
	return g.Omitted != "" && g.Names == "" && g.Count == 0 && g.Max == 0
}

func (g NodeGroup) checkOmitted() error {
	names, err := slurm.ExpandHostList(g.Omitted)
	if err == nil && g.Omitted != "" && len(names) == 0 {
		return fmt.Errorf("%q holds no name", g.Omitted)
	}
	return cmp.Or(err, checkCount(len(names), MaxDeclaredNodes, "nodes that a lab can declare"), checkEach(names, naming.CheckHost))
}

// A presence says whether a lab has one of the site's nodes.
type presence int

const (
	present presence = iota + 1
	omitted
)

// A wholeSite has the names that a Config knows, also those that its lab goes without.
type wholeSite struct {
	nodes         map[string]presence
	users, logins map[string]bool
}

// wholeSite needs the groups resolved.
func (c Config) wholeSite() wholeSite {
	site := wholeSite{nodes: map[string]presence{}, logins: setOf(c.Users)}
	if len(c.UnixGroups)+len(c.Reservations) == 0 {
		return site // Nothing asks, and a dump may be long.
	}
	site.users = setOf(c.everyUser())
	for _, g := range c.Nodes {
		for _, name := range g.omittedNames() {
			site.nodes[name] = cmp.Or(site.nodes[name], omitted)
		}
		for _, name := range g.HostNames() {
			site.nodes[name] = present
		}
	}
	return site
}

// withoutOmitted is the lab that runs. Nothing of the rest of the site is left in it, so none of that is ever stored.
func (c Config) withoutOmitted(site wholeSite) (Config, error) {
	size, isCut := map[string]int{}, map[string]bool{}
	for _, g := range c.Nodes {
		size[g.Name], isCut[g.Name] = g.Max, g.Omitted != ""
	}
	if c.Nodes = slices.DeleteFunc(c.Nodes, NodeGroup.isAllOmitted); len(c.Nodes) == 0 {
		return Config{}, inField("Nodes", errors.New("every node is omitted: give some group names or a count"))
	}
	for i := range c.Nodes {
		c.Nodes[i].Omitted = ""
	}
	for i, p := range c.Partitions {
		if slices.ContainsFunc(p.Groups, func(name string) bool { return isCut[name] }) {
			c.Partitions[i] = p.cutTo(size)
		}
	}
	c.Partitions = slices.DeleteFunc(c.Partitions, func(p PartitionConfig) bool { return p.Name == UnusedPartition && len(p.Groups) == 0 })

	c.UnixGroups = maps.Clone(c.UnixGroups)
	for name, members := range c.UnixGroups {
		c.UnixGroups[name] = slices.DeleteFunc(slices.Clone(members), func(member string) bool { return !site.logins[member] })
	}
	var reservations []Reservation
	for _, r := range c.Reservations {
		if r = r.inLab(site); r != nil {
			reservations = append(reservations, r)
		}
	}
	c.Reservations, c.WholeFiles, c.SiteTooLarge = reservations, nil, false
	return c, nil
}

// cutTo leaves a partition the groups that have nodes, and no MinNodes that those could not meet.
func (p PartitionConfig) cutTo(size map[string]int) PartitionConfig {
	p.Groups, p.Conf = slices.DeleteFunc(p.Groups, func(name string) bool { return size[name] == 0 }), maps.Clone(p.Conf)
	nodes := 0
	for _, name := range p.Groups {
		nodes += size[name]
	}
	for key, values := range p.Conf {
		if least, _ := strconv.Atoi(strings.Join(values, ",")); strings.EqualFold(key, "MinNodes") && least > nodes {
			p.Conf[key] = []string{strconv.Itoa(nodes)}
		}
	}
	return p
}
