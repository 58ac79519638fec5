// Package changes lists every difference between two labs. It goes by all that a Config holds, and leaves out only
// what it knows to be harmless, so a setting that it has never heard of is listed too. It is pure.
package changes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// A Kind is the sort of thing that has a setting.
type Kind int

// The kinds.
const (
	Other Kind = iota
	SlurmConf
	Node
	Partition
	// Accounting is a QOS, an association or what a user has in all accounts.
	Accounting
	// Login is a user of the hosts.
	Login
	File
	Reservation
	// LeftOut is a setting or file of an imported site that its lab does not have.
	LeftOut
)

// exists is the value of a thing itself.
const exists = "exists"

// A Change is one value in which the labs differ. Old or New is empty if that lab does not set it.
type Change struct {
	// Key is its place in lab.yaml.
	Key, Old, New string
	Kind          Kind
	// Field is the setting's name. It is empty if the thing itself comes or goes.
	Field string
	// These name the thing, as far as they apply.
	Partition, QOS, Account, User string
}

// A Lab is one side of a comparison.
type Lab struct {
	// Config is resolved.
	Config config.Config
	// These are what its controller shows, if it was asked. They tell that two spellings mean the same.
	Slurm             slurm.Fields
	Partitions, Nodes map[string]slurm.Fields
	// Accounts are those in the database, if it was asked. They count where no dump tells them.
	Accounts accounts.State
}

// Between lists the differences, by key.
func Between(before, after Lab) []Change {
	old, restOfOld := settingsOf(before.Config)
	next, restOfNext := settingsOf(after.Config)
	all := slices.Concat(settingChanges(old, next, before, after), accountChanges(before, after))
	for _, c := range update.Diff(restOfOld, restOfNext) {
		all = append(all, Change{Key: c.Key, Old: c.Old, New: c.New, Field: c.Key[strings.LastIndex(c.Key, ".")+1:]})
	}
	slices.SortStableFunc(all, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
	return all
}

var sumsOfNodes = []string{"TotalCPUs", "TotalNodes", "TRES", "NodeSets"}

func settingChanges(old, next settings, before, after Lab) (all []Change) {
	type nodeChange struct {
		name string
		Change
	}
	var ofNodes []nodeChange
	either := maps.Clone(old)
	maps.Copy(either, next)
	// One key of a partition may show under another, such as Exclusive for OverSubscribe. So to clear a key, all that is shown must be compared.
	for at := range maps.Clone(either) {
		if at.kind == Partition && at.field != "" && old[at].value != next[at].value {
			for _, f := range after.Partitions[at.name] {
				if also := (place{Partition, at.name, strings.ToLower(f.Key)}); either[also].spelling == "" && !slices.Contains(sumsOfNodes, f.Key) {
					either[also] = setting{spelling: f.Key}
				}
			}
		}
	}
	for at, s := range either {
		c := Change{Old: old[at].value, New: next[at].value, Kind: at.kind, Field: s.spelling}
		itself := place{at.kind, at.name, ""}
		// Where both controllers show the setting, they have the last word.
		if was, is := before.shown(at), after.shown(at); was != nil && is != nil {
			shownOld, shownNew := tidyValue(at.field, was...), tidyValue(at.field, is...)
			if c.Old == c.New || shownOld == shownNew || c.Old == "" || c.New == "" {
				c.Old, c.New = shownOld, shownNew
			}
		}
		if c.Old == c.New || at != itself && old[itself] != next[itself] {
			continue
		}
		switch c.Key = keyOf(at.kind, at.name, c.Field); at.kind {
		case Node:
			c.Key = ""
			ofNodes = append(ofNodes, nodeChange{at.name, c})
			continue
		case Partition:
			c.Partition = at.name
		case Login:
			c.User = at.name
		}
		all = append(all, c)
	}
	for _, alike := range fold.By(ofNodes, func(c nodeChange) Change { return c.Change }) {
		c := alike[0].Change
		c.Key = keyOf(Node, slurm.CompressHostList(fold.Names(alike, func(c nodeChange) string { return c.name })), c.Field)
		all = append(all, c)
	}
	return all
}

func keyOf(kind Kind, name, field string) string {
	list := map[Kind]string{Other: "conf", SlurmConf: "conf.slurm", Node: "nodes", Partition: "partitions", Login: "users", File: "files", Reservation: "reservations", LeftOut: "site"}[kind]
	return strings.Join(slices.DeleteFunc([]string{list, name, field}, func(part string) bool { return part == "" }), ".")
}

// shown is nil if the controller does not show that setting.
func (l Lab) shown(at place) []string {
	switch at.kind {
	case SlurmConf:
		return l.Slurm.All(at.field)
	case Partition:
		return l.Partitions[at.name].All(at.field)
	case Node:
		if at.field == "state" { // A comparison powers every node down, whatever its own state.
			return nil
		}
		return l.Nodes[at.name].All(cmp.Or(map[string]string{"cpus": "CPUTot", "features": "AvailableFeatures"}[at.field], at.field))
	}
	return nil
}

func accountChanges(before, after Lab) (all []Change) {
	if before.Config.NoAccounting || after.Config.NoAccounting {
		return nil
	}
	old, next := before.Accounts, after.Accounts
	if before.Config.Database == "" && after.Config.Database == "" {
		old = accounts.Wanted(before.Config.Accounts, plan.DefaultAccount, before.Config.Users)
		next = accounts.Wanted(after.Config.Accounts, plan.DefaultAccount, after.Config.Users)
	}
	differences := accounts.Diff(old, next)
	// Of a thing that comes or goes, that is enough to say. Every user has a default account.
	comesOrGoes := map[accounts.Name]bool{}
	for _, d := range differences {
		if d.Field == "" || d.Field == "DefaultAccount" && (d.Old == "" || d.New == "") {
			comesOrGoes[d.Of] = true
		}
	}
	for _, d := range differences {
		if d.Field == "Fairshare" || d.Field == "UsageFactor" {
			d.Old, d.New = cmp.Or(d.Old, "1"), cmp.Or(d.New, "1")
		}
		harmless := d.Field == "Description" || d.Field == "Organization"
		if !harmless && (d.Field == "" || !comesOrGoes[d.Of] || d.Field == "AdminLevel" || d.Field == "Coordinator") {
			all = append(all, Change{"accounts." + d.Key, d.Old, d.New, Accounting, d.Field, d.Of.Partition, d.Of.QOS, d.Of.Account, d.Of.User})
		}
	}
	return all
}
