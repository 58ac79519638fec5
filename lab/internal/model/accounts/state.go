package accounts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A State is what a dump says or a database holds, with one spelling for each value and no value that is a default.
type State map[identity]record

// A record is one QOS, association or user.
type record struct {
	// Parent is the account above an account.
	Parent string            `json:"parent,omitempty"`
	Values map[string]string `json:"values,omitempty"`
	// Line is where a dump first has it, or 0.
	Line int `json:"line,omitempty"`
	// written has the values as a dump spells them.
	written map[string]string
}

// MarshalText lets a State be stored. No name holds a line end.
func (id identity) MarshalText() ([]byte, error) {
	return []byte(strings.Join([]string{id.qos, id.account, id.user, id.partition}, "\n")), nil
}

// UnmarshalText reads what MarshalText wrote.
func (id *identity) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), "\n")
	if len(parts) != 4 {
		return fmt.Errorf("%q names no QOS, association or user", text)
	}
	*id = identity{parts[0], parts[1], parts[2], parts[3]}
	return nil
}

func (id identity) isUser() bool    { return id.user != "" && id.account == "" }
func (id identity) isAccount() bool { return id.account != "" && id.user == "" }

// kind is that of the dump's line.
func (id identity) kind() string {
	switch {
	case id.qos != "":
		return "qos"
	case id.user != "":
		return "user"
	case id == rootAccount:
		return "cluster"
	}
	return "account"
}

// userFields belong to a user, though a dump repeats them for each association.
var userFields = []string{"AdminLevel", "Coordinator", "DefaultAccount", "DefaultWCKey", "WCKeys"}

// Wanted is what a start makes of a dump, beside the account that every lab has. With no dump, the users are in that account.
func Wanted(dump, account string, users []string) State {
	if dump == "" {
		dump = "Parent - " + account + "\nUser - " + strings.Join(users, "\nUser - ")
	}
	s := stateOf(parseDump(dump))
	for id, r := range stateOf(parseDump("QOS - normal\nCluster - lab\nUser - root\nAccount - " + account)) {
		if !s.has(id) {
			r.Line = 0
			s[id] = r
		}
	}
	return s
}

// state is what the database holds. The fields that sacctmgr does not show are taken from assumed.
func (db Database) state(assumed State) State {
	s := stateOf(db.entries)
	for id, r := range s {
		for name, value := range assumed[id].Values {
			if !db.shows(id.kind(), name) {
				r.Values[name] = value
			}
		}
		r.Line = 0
		s[id] = r
	}
	return s
}

func stateOf(entries []entry) State {
	s := State{}
	note := func(id identity, e entry, settings []setting) record {
		r, has := s[id]
		if !has {
			r = record{Line: e.line, Values: map[string]string{}, written: map[string]string{}}
			if id.kind() == "account" {
				r.Parent = e.parent
			}
			s[id] = r
		}
		r.take(id, settings)
		return r
	}
	for _, e := range entries {
		id, settings := e.identity(), e.settings
		switch e.Kind {
		case "", "parent":
			continue
		case "user":
			var ofUser []setting
			settings, ofUser = split(settings, userFields...)
			user := note(identity{user: id.user}, e, ofUser)
			user.Values["DefaultAccount"] = cmp.Or(user.Values["DefaultAccount"], e.parent)
			if keys := listOf(user.Values["WCKeys"] + "," + user.Values["DefaultWCKey"]); keys != "" {
				user.Values["WCKeys"] = keys
			}
			settings, _ = split(settings, "Partition")
		}
		note(id, e, settings)
	}
	return s
}

// take adds the settings of one line. A key that this package does not know is its own field.
func (r record) take(id identity, settings []setting) {
	byField := map[string][]setting{}
	for _, s := range settings {
		if !s.setsNothing() {
			byField[cmp.Or(s.name, s.key)] = append(byField[cmp.Or(s.name, s.key)], s)
		}
	}
	for name, all := range byField {
		value := spell(id, all)
		if value == "" || value == r.defaultOf(id, name) {
			delete(r.Values, name)
			continue
		}
		r.Values[name] = value
		if s := all[0]; len(all) == 1 && s.resource == "" && s.sign == "" {
			r.written[name] = s.value
		}
	}
}

// defaultOf is what Slurm gives a field that no line sets, where that is not "no limit".
func (r record) defaultOf(id identity, name string) string {
	switch {
	case name == "Fairshare", name == "UsageFactor":
		return "1"
	case name == "GraceTime", name == "Priority" && id.qos != "":
		return "0"
	case name == "QOS" && id == rootAccount:
		return "normal"
	case name == "AdminLevel" && id.user == "root":
		return "Administrator"
	case name == "Description" && id.qos == "normal":
		return "normal qos default"
	case name == "Description":
		return id.qos + id.account
	case name == "Organization" && r.Parent == "root":
		return id.account
	case name == "Organization":
		return r.Parent
	}
	return ""
}

// spell gives the settings of one field as one value, which sacctmgr reads. What cannot be read is left for it to refuse.
func spell(id identity, all []setting) string {
	s := all[len(all)-1]
	switch {
	case s.name == "QOS":
		return spellQOS(id, all)
	case s.name == "AdminLevel":
		level := strings.Join(s.keywords(), "")
		return cmp.Or(map[string]string{"a": "Administrator", "o": "Operator"}[level], strings.TrimPrefix(level, "n"))
	case s.form == resources:
		amounts := map[string]string{}
		for _, each := range all {
			for _, a := range each.amounts() {
				if amounts[a.resource] = strconv.FormatFloat(a.count, 'f', -1, 64); math.IsNaN(a.count) {
					return each.value
				}
			}
		}
		return joinAmounts(amounts)
	case s.form == text:
		return strings.ToLower(plainText.Replace(s.value))
	case s.form == names:
		return listOf(strings.ReplaceAll(strings.Join(s.words(), ","), "+", ""))
	case s.form == keyword:
		return listOf(strings.Join(s.keywords(), ","))
	}
	switch quantity := s.quantity(); {
	case math.IsNaN(quantity):
		return s.value
	case s.name == "Fairshare" && quantity == math.MaxInt32:
		return "parent"
	case s.name == "PreemptExemptTime":
		return clockTime(int(quantity))
	default:
		return strconv.FormatFloat(quantity, 'f', -1, 64)
	}
}

// spellQOS gives a whole list, or else only names with a + or -, which change the list of the account above.
func spellQOS(id identity, all []setting) string {
	var words []string
	isWhole := id == rootAccount
	for _, s := range all {
		for _, word := range s.words() {
			if word[0] != '+' && word[0] != '-' {
				word = s.sign + word
			}
			words, isWhole = append(words, word), isWhole || word[0] != '+' && word[0] != '-'
		}
	}
	if isWhole {
		words = Database{}.usableQOS(entry{settings: all})
	}
	return listOf(strings.Join(words, ","))
}

// sortedSet sorts a list, and drops what it repeats.
func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func listOf(list string) string { return strings.Join(sortedSet(wordsOf(list)), ",") }

func splitAmounts(value string) map[string]string {
	amounts := map[string]string{}
	for _, word := range wordsOf(value) {
		resource, count, _ := strings.Cut(word, "=")
		amounts[resource] = count
	}
	return amounts
}

func joinAmounts(amounts map[string]string) string {
	var words []string
	for _, resource := range slices.Sorted(maps.Keys(amounts)) {
		words = append(words, resource+"="+amounts[resource])
	}
	return strings.Join(words, ",")
}

func (s State) has(id identity) bool {
	_, has := s[id]
	return has
}

// above is the account that holds an association.
func (s State) above(id identity) identity {
	if id.isAccount() {
		return identity{account: s[id].Parent}
	}
	return identity{account: id.account}
}

// lineage is an association and the accounts above it, nearest first. It does not reach root in a broken tree.
func (s State) lineage(id identity) []identity {
	all := []identity{id}
	for id != rootAccount && id.account != "" {
		above := s.above(id)
		if !s.has(above) || slices.Contains(all, above) {
			break
		}
		id, all = above, append(all, above)
	}
	return all
}

// inOrder lists the records so that each account comes before what is in it.
func (s State) inOrder() []identity {
	depth := make(map[identity]int, len(s))
	for id := range s {
		depth[id] = len(s.lineage(id))
	}
	return slices.SortedFunc(maps.Keys(s), func(a, b identity) int {
		return cmp.Or(cmp.Compare(depth[a], depth[b]), cmp.Compare(a.qos, b.qos), cmp.Compare(a.account, b.account),
			cmp.Compare(a.partition, b.partition), cmp.Compare(a.user, b.user))
	})
}

// differing names the fields in which two records differ, sorted.
func differing(a, b record) []string {
	fields := slices.Concat(slices.Collect(maps.Keys(a.Values)), slices.Collect(maps.Keys(b.Values)))
	return slices.DeleteFunc(sortedSet(fields), func(name string) bool { return a.Values[name] == b.Values[name] })
}
