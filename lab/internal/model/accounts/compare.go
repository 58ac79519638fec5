package accounts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const notADumpLine = `it does not start with QOS, Cluster, Parent, Account or User, then " - " and a name`

// Lacks returns a line for each thing that a dump says and the database does not.
func (db Database) Lacks(dump string) []string {
	entries := parseDump(dump)
	wanted := newDatabase(entries, db.release)
	var lacks []string
	for _, e := range entries {
		for _, lack := range db.lacksOf(e, wanted) {
			lacks = append(lacks, fmt.Sprintf("line %d: %s", e.line, lack))
		}
	}
	return lacks
}

func (db Database) lacksOf(e entry, wanted Database) (lacks []string) {
	id := e.identity()
	stored, found := db.index[id]
	switch {
	case e.Kind == "":
		return []string{notADumpLine}
	case e.Kind == "parent":
		return nil
	case !found:
		return []string{id.String() + " is not in the database"}
	case e.Kind == "account" && id != rootAccount && stored.parent != e.parent:
		lacks = append(lacks, fmt.Sprintf("%s is under %s, not %s", id, stored.parent, e.parent))
	}
	for _, s := range e.settings {
		if s.setsNothing() || !db.shows(e.Kind, s.name) {
			continue
		}
		got := db.valueOf(stored, s)
		same := s.sign == "-" || got.has(s)
		if s.name == "QOS" {
			usable := db.usableQOS(stored)
			got.value, same = strings.Join(usable, ","), slices.Equal(usable, wanted.usableQOS(e))
		}
		if !same {
			lacks = append(lacks, fmt.Sprintf("%s should have %s, but has %s", id, s, cmp.Or(got.value, "none")))
		}
	}
	return lacks
}

// shows reports whether sacctmgr writes that field for that kind of line.
func (db Database) shows(kind, name string) bool {
	switch name {
	case "":
		return false
	case "Comment", "AdminLevel", "Coordinator", "DefaultAccount", "DefaultWCKey", "WCKeys":
		return kind == "user"
	case "Description", "Organization":
		return kind == "account" || kind == "qos"
	case "MinPrioThresh":
		return kind == "qos" || db.release >= slurm.V2505
	}
	return true
}

// valueOf is the stored counterpart of a wanted setting.
func (db Database) valueOf(stored entry, wanted setting) setting {
	got := stored.get(wanted.name)
	switch {
	case wanted.name == "Coordinator":
		// Whoever coordinates an account also does those below it, which sacctmgr then leaves out.
		direct := got.words()
		for _, name := range wanted.words() {
			account, found := db.index[identity{account: name}]
			if found && slices.ContainsFunc(db.lineage(account)[1:], func(e entry) bool { return slices.Contains(direct, e.identity().account) }) {
				got.value += "," + name
			}
		}
	case strings.HasPrefix(wanted.name, "Max") || wanted.name == "DefaultQOS" || wanted.name == "Priority":
		for _, above := range db.lineage(stored)[1:] {
			if got.value == "" {
				got = above.get(wanted.name)
			}
		}
	}
	return got
}
