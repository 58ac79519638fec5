package accounts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// Enforcement is the part of AccountingStorageEnforce that makes restrictions hold.
type Enforcement struct {
	Associations bool `json:"associations,omitempty"`
	Limits       bool `json:"limits,omitempty"`
	QOS          bool `json:"qos,omitempty"`
}

// ParseEnforcement reads a value of AccountingStorageEnforce.
func ParseEnforcement(value string) Enforcement {
	words := wordsOf(strings.Trim(value, `"`))
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return word == "all" || slices.Contains(wanted, word) })
	}
	e := Enforcement{Limits: has("limits", "safe", "2"), QOS: has("qos")}
	e.Associations = e.Limits || e.QOS || has("associations", "wckeys", "1")
	return e
}

// String is the value of AccountingStorageEnforce.
func (e Enforcement) String() string {
	var words []string
	if e.Associations {
		words = append(words, "associations")
	}
	if e.Limits {
		words = append(words, "limits")
	}
	if e.QOS {
		words = append(words, "qos")
	}
	return strings.Join(words, ",")
}

// With enforces what either does.
func (e Enforcement) With(other Enforcement) Enforcement {
	return Enforcement{e.Associations || other.Associations, e.Limits || other.Limits, e.QOS || other.QOS}
}

// NeededFor is what makes these options of "sacctmgr add account" hold. Shares and priorities need nothing.
func NeededFor(options []string) Enforcement {
	var e Enforcement
	for _, option := range options {
		switch s := parseSetting("account", option); {
		case s.setsNothing():
		case s.name == "QOS":
			e = Enforcement{true, true, true} // The limits of those QOS too.
		case s.isLimit(), s.name == "DefaultQOS":
			e.Associations, e.Limits = true, true
		}
	}
	return e
}

// OfDump is the database that a dump makes.
func OfDump(dump string) Database {
	db := newDatabase(parseDump(dump), 0)
	db.chosen = true
	if _, has := db.index[identity{qos: "normal"}]; !has {
		db.entries = append(db.entries, parseDump("QOS - normal")...)
	}
	return db
}

// Unenforced names the restrictions that do not hold under e, and returns what would make them.
func (db Database) Unenforced(e Enforcement) (restrictions []string, needed Enforcement) {
	var everyQOS []string
	for _, each := range db.entries {
		if each.Kind == "qos" {
			everyQOS = append(everyQOS, strings.ToLower(each.Name))
		}
	}
	slices.Sort(everyQOS)
	for _, each := range db.entries {
		var idle []string
		for _, s := range each.settings {
			switch {
			case s.setsNothing():
			case s.isLimit() && !e.Limits:
				idle, needed.Limits = append(idle, s.String()), true
			// Every cluster begins with QOS=normal, which nobody chose.
			case s.name == "QOS" && !e.QOS && (db.chosen || each.Kind != "cluster" || s.value != "normal"):
				if s.value[0] == '+' || !slices.Equal(db.usableQOS(each), everyQOS) {
					idle, needed.QOS = append(idle, s.String()), true
				}
			}
		}
		if each.identity().partition != "" && !e.Associations {
			idle = append(idle, "no other partition")
		}
		if idle != nil {
			restrictions, needed.Associations = append(restrictions, fmt.Sprintf("%s has %s", each.identity(), firstFew(idle, " "))), true
		}
	}
	return restrictions, needed
}

// Untracked names the resources that have limits, and are not in that value of AccountingStorageTRES. Slurm passes such limits over.
func (db Database) Untracked(tracked string) []string {
	known := wordsOf(tracked + ",cpu,mem,energy,node,billing,fs/disk,vmem,pages")
	var names []string
	for _, each := range db.entries {
		for _, s := range each.settings {
			if s.form != resources {
				continue
			}
			for _, a := range s.amounts() {
				names = append(names, a.resource)
			}
		}
	}
	return slices.DeleteFunc(sortedSet(names), func(name string) bool { return slices.Contains(known, name) })
}

// Summary puts the first few restrictions on one line.
func Summary(restrictions []string) string { return firstFew(restrictions, "; ") }

func firstFew(items []string, separator string) string {
	return strings.Join(message.FirstFew(items, 3), separator)
}
