// Package accounts reads what an accounting database should hold and what it holds: it prepares a "sacctmgr dump" file
// for loading, compares the two, plans the way from one dump to another, and finds the limits that nothing enforces. It is pure.
package accounts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// An entry is one line of a dump.
type entry struct {
	slurm.DumpLine
	line int
	// parent is the account above an account or a user.
	parent   string
	settings []setting
}

// An identity tells one QOS or association from every other. The cluster's is that of the account root.
// One with a user and no account stands for what that user has in all accounts, such as an AdminLevel.
type identity struct{ qos, account, user, partition string }

var rootAccount = identity{account: "root"}

func (e entry) identity() identity {
	switch name := strings.ToLower(e.Name); e.Kind {
	case "qos":
		return identity{qos: name}
	case "account":
		return identity{account: name}
	case "user":
		return identity{account: e.parent, user: name, partition: strings.ToLower(e.get("Partition").value)}
	}
	return rootAccount
}

func (id identity) String() string {
	switch {
	case id.qos != "":
		return "the QOS " + id.qos
	case id.partition != "":
		return fmt.Sprintf("the user %s in the account %s and the partition %s", id.user, id.account, id.partition)
	case id.isUser():
		return "the user " + id.user
	case id.user != "":
		return fmt.Sprintf("the user %s in the account %s", id.user, id.account)
	case id == rootAccount:
		return "the cluster"
	}
	return "the account " + id.account
}

// get returns the last setting of a field, or one with no value.
func (e entry) get(name string) setting {
	for _, s := range slices.Backward(e.settings) {
		if s.name == name {
			return s
		}
	}
	return setting{}
}

// parseDump returns every line but comments. One that cannot be read has no Kind.
func parseDump(dump string) []entry {
	var entries []entry
	parent := "root"
	lines := strings.Split(dump, "\n")
	for i := 0; i < len(lines); i++ {
		e := entry{line: i + 1, parent: parent}
		text := strings.TrimSpace(lines[i])
		if text == "" || text[0] == '#' {
			continue
		}
		for ; strings.HasSuffix(text, `\`) && i+1 < len(lines); i++ {
			text = strings.TrimSuffix(text, `\`) + strings.TrimSpace(lines[i+1])
		}
		e.DumpLine, _ = slurm.ParseDumpLine(text)
		for _, option := range e.Options {
			e.settings = append(e.settings, parseSetting(e.Kind, option))
		}
		if e.Kind == "parent" {
			parent = strings.ToLower(e.Name)
		}
		entries = append(entries, e)
	}
	return entries
}

// Users names the user of each line of a dump that has one.
func Users(dump string) (names []string) {
	for _, e := range parseDump(dump) {
		if e.Kind == "user" {
			names = append(names, e.Name)
		}
	}
	return names
}

// A Database is what accounting holds for the lab's cluster.
type Database struct {
	entries []entry
	index   map[identity]entry
	release slurm.Version
	// chosen is set if the user wrote each setting, and none is merely Slurm's default.
	chosen bool
}

// QOSColumns are those to ask "sacctmgr show qos" for, since only Slurm 25.05 and later dump a QOS.
func QOSColumns(r slurm.Version) []string {
	columns := strings.Fields(`Name Flags GraceTime GrpJobs GrpJobsAccrue GrpSubmitJobs GrpTRES GrpTRESMins GrpTRESRunMins GrpWall LimitFactor
		MaxJobsPA MaxJobsPU MaxJobsAccruePA MaxJobsAccruePU MaxSubmitJobsPA MaxSubmitJobsPU MaxTRESMinsPerJob MaxTRESPerAccount MaxTRESPerJob
		MaxTRESPerNode MaxTRESPerUser MaxWall MinPrioThresh MinTRESPerJob Preempt PreemptMode PreemptExemptTime Priority UsageFactor UsageThreshold`)
	if r >= slurm.V2411 {
		columns = append(columns, "MaxTRESRunMinsPerAccount", "MaxTRESRunMinsPerUser")
	}
	return append(columns, "Description") // Last, because it may hold the separator.
}

// Read takes the output of "sacctmgr dump", and that of "sacctmgr -nP show qos" with the release's QOSColumns.
func Read(release slurm.Version, dump, qos string) (Database, error) {
	entries := slices.DeleteFunc(parseDump(dump), func(e entry) bool { return e.Kind == "qos" })
	columns := QOSColumns(release)
	for row := range strings.Lines(qos) {
		cells := strings.SplitN(strings.TrimSuffix(row, "\n"), "|", len(columns))
		if len(cells) < len(columns) {
			return Database{}, fmt.Errorf("sacctmgr shows a QOS as %.80q", row)
		}
		e := entry{DumpLine: slurm.DumpLine{Kind: "qos", Name: cells[0]}}
		for i := 1; i < len(cells); i++ {
			if cells[i] != "" {
				e.settings = append(e.settings, parseSetting("qos", columns[i]+"="+cells[i]))
			}
		}
		entries = append(entries, e)
	}
	return newDatabase(entries, release), nil
}

func newDatabase(entries []entry, release slurm.Version) Database {
	db := Database{index: map[identity]entry{}, release: release}
	for _, e := range entries {
		if e.Kind != "parent" && e.Kind != "" {
			db.entries, db.index[e.identity()] = append(db.entries, e), e
		}
	}
	return db
}

// lineage is an entry and the accounts above it, nearest first.
func (db Database) lineage(e entry) []entry {
	all := []entry{e}
	for e.Kind != "qos" && e.identity() != rootAccount && len(all) <= len(db.index) {
		above, found := db.index[identity{account: e.parent}]
		if !found {
			break
		}
		e, all = above, append(all, above)
	}
	return all
}

// usableQOS is the sorted list that an association has by its own settings and those above it.
func (db Database) usableQOS(e entry) []string {
	usable := []string{"normal"}
	for _, level := range slices.Backward(db.lineage(e)) {
		var plain, added, removed []string
		for _, s := range level.settings {
			if s.name != "QOS" {
				continue
			}
			for _, word := range s.words() {
				switch name := strings.TrimLeft(word, "+-"); (s.sign + word)[0] {
				case '+':
					added = append(added, name)
				case '-':
					removed = append(removed, name)
				default:
					plain = append(plain, name)
				}
			}
		}
		if plain != nil {
			usable = plain
		}
		usable = slices.DeleteFunc(append(usable, added...), func(name string) bool { return slices.Contains(removed, name) })
	}
	return sortedSet(usable)
}
