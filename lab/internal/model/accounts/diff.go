package accounts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Difference is one value in which two dumps differ. Old or New is empty if that dump does not set it.
type Difference struct {
	Key, Old, New string
	Of            Name
	// Field is empty if only one dump has the record.
	Field string
}

// A Name is that of a QOS, an association, or what a user has in all accounts.
type Name struct{ QOS, Account, User, Partition string }

// key is a record's place, such as qos.short or account.physics.user.ann.
func (id identity) key() string {
	if id == rootAccount {
		return "cluster"
	}
	var parts []string
	for _, part := range [][2]string{{"qos", id.qos}, {"account", id.account}, {"user", id.user}, {"partition", id.partition}} {
		if part[1] != "" {
			parts = append(parts, part[:]...)
		}
	}
	return strings.Join(parts, ".")
}

// Diff lists the differences, by key. Of a record that goes it says only that.
func Diff(old, next State) []Difference {
	var all []Difference
	add := func(id identity, field, before, after string) {
		key := strings.TrimSuffix(id.key()+"."+field, ".")
		all = append(all, Difference{key, before, after, Name{id.qos, id.account, id.user, id.partition}, field})
	}
	for id, after := range next {
		before, existed := old[id]
		if !existed && !id.isUser() {
			add(id, "", "", "exists")
		}
		if before.Parent != after.Parent {
			add(id, "Parent", before.Parent, after.Parent)
		}
		for _, name := range differing(before, after) {
			add(id, name, before.shown(name), after.shown(name))
		}
	}
	for id := range old {
		if !next.has(id) && !id.isUser() {
			add(id, "", "exists", "")
		}
	}
	slices.SortFunc(all, func(a, b Difference) int { return cmp.Compare(a.Key, b.Key) })
	return all
}

func (r record) shown(name string) string {
	if r.Values[name] == "" {
		return ""
	}
	return cmp.Or(r.written[name], r.Values[name])
}

// BadLines names the lines that are no part of a dump.
func BadLines(dump string) []string {
	var bad []string
	for _, e := range parseDump(dump) {
		if e.Kind == "" {
			bad = append(bad, fmt.Sprintf("line %d: %s", e.line, notADumpLine))
		}
	}
	return bad
}
