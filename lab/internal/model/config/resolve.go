package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	defaultGroupName     = "node"
	defaultPartitionName = "main"
	defaultSlurm         = "testing"
	slurmVariable        = "SLURMLAB_SLURM"
	maxUsers             = 10_000
)

// Resolve validates c and returns a deep copy with every default filled in. Resolving the result again,
// even after it has been stored as JSON, changes nothing. In the result:
//
//   - Slurm is set, unless Image is, and Users and Nodes are not empty.
//   - Every group has Name, CPUs, Memory and Idle, and Max is its number of nodes.
//   - Partitions lists every partition with all of its groups, the default partition first.
//   - All that only [Config.Whole] needs is gone.
func (c Config) Resolve() (Config, error) {
	if c.Slurm == "" && c.Image == "" {
		c.Slurm = cmp.Or(os.Getenv(slurmVariable), defaultSlurm)
		if err := checkSlurmChoice(c.Slurm); err != nil {
			return Config{}, fmt.Errorf("$%s: %w", slurmVariable, err)
		}
	}
	resolved, err := c.withDefaults()
	if err != nil {
		return Config{}, err
	}
	return Clone(resolved)
}

// Inheriting fills in what a lab may have been given beside its lab.yaml, by a flag or a variable.
func (c Config) Inheriting(old Config) Config {
	if c.Slurm == "" && c.Image == "" {
		c.Slurm = old.Slurm
		if c.Debs == "" {
			c.Image, c.Debs = old.Image, old.Debs
		}
	}
	if len(c.HostFolders) == 0 {
		c.HostFolders = old.HostFolders
	}
	if len(c.HostMounts) == 0 {
		c.HostMounts = old.HostMounts
	}
	return c
}

// ImageSpec is the part of c that chooses the image.
func (c Config) ImageSpec() platform.Image {
	return platform.Image{Slurm: c.Slurm, Prebuilt: c.Image, Debs: c.Debs, Packages: c.Packages, MPI: c.MPI, SSH: c.SSH, Clock: c.Clock, Containers: c.Containers, Layer: c.layer()}
}

// withDefaults is the part of Resolve that does not depend on the environment. The result shares memory with c.
func (c Config) withDefaults() (Config, error) {
	if err := c.checkLabWide(); err != nil {
		return Config{}, err
	}
	c.Users = c.logins()
	c.Nodes = slices.Clone(c.Nodes)
	if len(c.Nodes) == 0 {
		c.Nodes = []NodeGroup{{Count: 2}}
	}
	if err := resolveGroups(c.Nodes, c.Compact); err != nil {
		return Config{}, inField("Nodes", err)
	}
	if err := checkEach(c.Nodes, func(g NodeGroup) error { return g.CheckResources(c.Conf) }); err != nil {
		return Config{}, inField("Nodes", err)
	}
	if err := checkPartitions(c.Partitions, c.Nodes); err != nil {
		return Config{}, inField("Partitions", err)
	}
	site := c.wholeSite()
	if err := cmp.Or(inField("UnixGroups", checkUnixGroups(c.UnixGroups, site.users)), inField("Reservations", c.checkReservations(site))); err != nil {
		return Config{}, err
	}
	c.Partitions = resolvePartitions(c.Partitions, c.Nodes)
	return c.withoutOmitted(site)
}

// Clone copies a value through JSON, as a running lab stores it,
// so that an empty list and a missing one compare equal afterwards.
func Clone[T any](value T) (T, error) {
	var clone T
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &clone)
	}
	return clone, err
}

func checkSlurmChoice(version string) error {
	if version == "" {
		return nil
	}
	return platform.CheckVersion(version)
}

func (c Config) checkLabWide() error {
	return cmp.Or(
		inField("Slurm", checkSlurmChoice(c.Slurm)),
		inField("Image", naming.Image.CheckOptional(c.Image)),
		inField("Debs", checkOneLine(c.Debs)),
		inField("Packages", checkDistinct(c.Packages, platform.CheckPackage)),
		inField("Accounts", checkText(c.Accounts)),
		inField("Database", checkOneLine(c.Database)),
		inField("Users", checkCount(len(c.Users), maxUsers, "users that a lab can have")),
		inField("Users", checkDistinct(c.Users, naming.User.Check)),
		inField("Shared", checkDistinct(c.Shared, checkSharedFolder)),
		inField("Conf", c.Conf.check()),
		inField("Files", checkFiles(c.Files, c.Shared)),
		inField("WholeFiles", checkFiles(c.WholeFiles, c.Shared)),
		inField("HostFolders", checkDistinct(c.HostFolders, c.CheckHostPath)),
		inField("HostMounts", checkEach(c.HostMounts, c.checkHostMount)),
		c.checkBuild(),
		c.checkPairs(),
		c.checkPacked(),
	)
}

// checkPairs refuses settings that cannot both hold.
func (c Config) checkPairs() error {
	const prebuilt = "image names a prebuilt image, which %s cannot change: set one or the other"
	hasScratch := slices.ContainsFunc(c.Nodes, func(g NodeGroup) bool { return g.Scratch != 0 })
	sharedScratch := slices.IndexFunc(c.Shared, func(folder string) bool { return filetree.Within(folder, "/scratch") })
	switch {
	case c.Image != "" && c.Slurm != "":
		return fieldErrorf("Slurm", prebuilt, "slurm")
	case c.Image != "" && c.Debs != "":
		return fieldErrorf("Debs", prebuilt, "debs")
	case c.Image != "" && len(c.Packages) > 0:
		return fieldErrorf("Packages", prebuilt, "packages")
	case c.Image != "" && c.MPI:
		return fieldErrorf("MPI", prebuilt, "mpi")
	case c.Image != "" && len(c.Build) > 0:
		return fieldErrorf("Build", prebuilt, "build")
	case c.NoAccounting && c.Accounts != "":
		return fieldErrorf("Accounts", "accounts cannot be loaded with accounting turned off")
	case c.NoAccounting && c.Database != "":
		return fieldErrorf("Database", "a database cannot be loaded with accounting turned off")
	case c.Accounts != "" && c.Database != "":
		return fieldErrorf("Database", "a database has its own accounts: set database or accounts")
	case hasScratch && sharedScratch >= 0:
		return fieldErrorf("Shared"+indexField(sharedScratch), "/scratch cannot be shared when a group has a scratch volume of its own")
	}
	return nil
}

func checkPartitions(partitions []PartitionConfig, groups []NodeGroup) error {
	var groupNames []string
	isGroup := map[string]bool{}
	for _, g := range groups {
		groupNames = append(groupNames, g.Name)
		isGroup[g.Name] = true
	}
	seen, theDefault := map[string]bool{}, ""
	return checkEach(partitions, func(p PartitionConfig) error {
		if seen[p.Name] {
			return fieldErrorf("Name", "the partition %q is declared twice", p.Name)
		}
		seen[p.Name] = true
		if isDefault, _ := p.saysDefault(); isDefault {
			if theDefault != "" {
				return fieldErrorf("Conf", "%q and %q cannot both have Default=YES", theDefault, p.Name)
			}
			theDefault = p.Name
		}
		return cmp.Or(
			inField("Name", naming.Partition.Check(p.Name)),
			inField("Groups", checkDistinct(p.Groups, func(name string) error {
				if !isGroup[name] {
					return fmt.Errorf("no node group is called %q: the groups are %s", name, strings.Join(groupNames, ", "))
				}
				return nil
			})),
			inField("Conf", checkSettings(p.Conf, checkLineValue, "PartitionName")),
		)
	})
}

// saysDefault returns the partition's own Default setting, and whether it has one.
func (p PartitionConfig) saysDefault() (isDefault, said bool) {
	for key, values := range p.Conf {
		if strings.EqualFold(key, "Default") && len(values) > 0 {
			return slurm.IsYes(values[len(values)-1]), true
		}
	}
	return false, false
}

// resolvePartitions returns every partition with all of its groups, the default partition first.
// It sets the Partition of each group that would otherwise be in none.
func resolvePartitions(declared []PartitionConfig, groups []NodeGroup) []PartitionConfig {
	listedIn := map[string][]string{}
	for _, p := range declared {
		for _, group := range p.Groups {
			listedIn[group] = append(listedIn[group], p.Name)
		}
	}
	var all []PartitionConfig
	position := map[string]int{}
	find := func(name string) *PartitionConfig {
		if _, known := position[name]; !known {
			position[name] = len(all)
			all = append(all, PartitionConfig{Name: name})
		}
		return &all[position[name]]
	}
	for i := range groups {
		g := &groups[i]
		if g.Partition == "" && len(listedIn[g.Name]) == 0 {
			g.Partition = defaultPartitionName
		}
		if g.Partition != "" {
			find(g.Partition)
		}
	}
	for _, p := range declared {
		find(p.Name).Conf = p.Conf
	}
	for _, g := range groups {
		names := listedIn[g.Name]
		if g.Partition != "" && !slices.Contains(names, g.Partition) {
			names = append(names, g.Partition)
		}
		for _, name := range names {
			p := find(name)
			p.Groups = append(p.Groups, g.Name)
		}
	}

	first := slices.IndexFunc(all, func(p PartitionConfig) bool { isDefault, _ := p.saysDefault(); return isDefault })
	if first < 0 {
		first = max(0, slices.IndexFunc(all, func(p PartitionConfig) bool { _, said := p.saysDefault(); return !said }))
	}
	return slices.Concat(all[first:first+1], all[:first], all[first+1:])
}
