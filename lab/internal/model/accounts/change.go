package accounts

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Change takes a database from one dump to the next, or back. Its commands follow from what the database holds
// when they are asked for, so they are right also after some have run.
//
// What the next dump says is set, and what only the old one says is taken away. All else stays, as AddAccount or sacctmgr left it.
type Change struct{ Before, After State }

// PlanChange returns the change, or the reasons against it. partitionQOS are those that the controller cannot start without.
func PlanChange(db Database, old, next State, partitionQOS []string) (*Change, []string) {
	c := &Change{Before: db.state(old), After: db.state(old)}
	for id, r := range old {
		for name := range r.Values {
			delete(c.After[id].Values, name)
		}
		if !next.has(id) {
			delete(c.After, id)
		}
	}
	for id, r := range next {
		values := map[string]string{}
		maps.Copy(values, c.After[id].Values)
		maps.Copy(values, r.Values)
		c.After[id] = record{Parent: r.Parent, Values: values, Line: r.Line}
	}
	c.keepUsers()
	var reasons []string
	for _, id := range c.After.inOrder() {
		for _, reason := range c.against(id, db.release) {
			if line := c.After[id].Line; line > 0 {
				reason = fmt.Sprintf("line %d: %s", line, reason)
			}
			reasons = append(reasons, reason)
		}
	}
	for _, name := range partitionQOS {
		if id := (identity{qos: strings.ToLower(name)}); c.Before.has(id) && !c.After.has(id) {
			reasons = append(reasons, id.String()+" would go, but a partition has it")
		}
	}
	return c, reasons
}

// keepUsers leaves a default account to each user who goes from the dump, but has an association from elsewhere.
func (c *Change) keepUsers() {
	for _, id := range c.After.inOrder() {
		if user := (identity{user: id.user}); id.user != "" && !c.After.has(user) {
			c.After[user] = record{Values: map[string]string{"DefaultAccount": id.account}}
		}
	}
}

// against returns the reasons why a record cannot become what After has.
func (c *Change) against(id identity, release slurm.Version) (reasons []string) {
	before, after := c.Before[id], c.After[id]
	refuse := func(format string, args ...any) { reasons = append(reasons, id.String()+fmt.Sprintf(format, args...)) }
	// sacctmgr would read such a name as a list, and change others.
	if !c.Before.has(id) && strings.ContainsAny(id.key()+after.Parent, ",[]'\"`") {
		refuse(" has a comma, a bracket or a quote in a name")
	}
	if lineage := c.After.lineage(id); id.account != "" && id != rootAccount {
		switch above := c.After.above(id); {
		case !c.After.has(above) && after.Line == 0:
			reasons = append(reasons, fmt.Sprintf("%s would go, but holds %s, which is not from the dump: remove that first", above, id))
		case !c.After.has(above):
			refuse(" is under %s, which has no Account line", above.account)
		case id.isAccount() && c.After[lineage[len(lineage)-1]].Parent == id.account:
			refuse(" is under itself")
		}
	}
	for _, name := range []string{"QOS", "DefaultQOS", "Preempt"} {
		for _, word := range wordsOf(after.Values[name]) {
			if qos := (identity{qos: strings.TrimLeft(word, "+-")}); !c.After.has(qos) {
				refuse(" has %s in its %s, and there would be no such QOS", qos.qos, name)
			}
		}
	}
	if account := after.Values["DefaultAccount"]; account != before.Values["DefaultAccount"] && !c.After.has(identity{account: account}) {
		refuse(" has the DefaultAccount %s, and there would be no such account", account)
	}
	for _, name := range differing(before, after) {
		switch _, known := fieldOf(id.kind(), name); {
		case !known || name == "Comment" && release < slurm.V2302:
			refuse(" has the key %s, which the lab cannot change: check its spelling, or reset the lab", name)
		case name == "Classification": // sacctmgr cannot take one away again.
			refuse(" would change its Classification: that needs a reset")
		}
	}
	return reasons
}

// A Removal is a QOS, an account or an association that a change deletes.
type Removal struct{ identity }

// Gone lists what the change deletes.
func (c *Change) Gone() []Removal {
	var gone []Removal
	for _, id := range c.Before.inOrder() {
		if !c.After.has(id) && !id.isUser() {
			gone = append(gone, Removal{id})
		}
	}
	return gone
}

// Serves reports whether a job rests on something that goes.
func (c *Change) Serves(gone Removal, user, account, qos string, partitions []string) bool {
	id := gone.identity
	if id.qos != "" {
		return slices.Contains(wordsOf(qos), id.qos)
	}
	if !strings.EqualFold(account, id.account) || !strings.EqualFold(user, id.user) {
		return false
	}
	// A job has the association for its partition if there is one, and else the one for none.
	return slices.ContainsFunc(partitions, func(partition string) bool {
		own := identity{account: id.account, user: id.user, partition: strings.ToLower(partition)}
		return own == id || id.partition == "" && !c.Before.has(own)
	})
}

// Resources are those that limits name after the change, and that a new database does not know.
func (c *Change) Resources() []string {
	var changed slurm.DumpLine
	for id, r := range c.After {
		for _, name := range differing(c.Before[id], r) {
			changed.Options = append(changed.Options, name+"="+r.Values[name])
		}
	}
	return sortedSet(changed.TRES())
}

// Forward makes and sets all that the next dump says. It deletes nothing, so Back can undo it.
func (c *Change) Forward(cluster string) []Command { return settings(c.Before, c.After, cluster) }

// Finish deletes what only the old dump has. The usage that the controller has counted for that is then lost.
func (c *Change) Finish(db Database, cluster string) []Command {
	return removals(db.state(nil), c.Before, c.After, cluster)
}

// Back undoes Forward, or any part of it.
func (c *Change) Back(db Database, cluster string) []Command {
	now := db.state(c.After)
	return append(settings(now, c.Before, cluster), removals(now, c.After, c.Before, cluster)...)
}

// Remains names the values that Forward was to take away, and that the database still has. [Database.Lacks] finds the rest.
func (c *Change) Remains(db Database) []string {
	var remains []string
	now := db.state(c.After)
	for _, id := range c.After.inOrder() {
		for _, name := range differing(c.Before[id], c.After[id]) {
			f, _ := fieldOf(id.kind(), name)
			got, want := now[id].Values[name], c.After[id].Values[name]
			extra := want == "" && got != ""
			if f.form == resources || f.form == names || f.form == keyword {
				extra = len(wordsOf(got)) > len(wordsOf(want))
			}
			// Slurm derives these: from the parent, from the accounts above, and from the first key.
			if extra && !slices.Contains([]string{"Organization", "Coordinator", "DefaultWCKey"}, name) {
				remains = append(remains, fmt.Sprintf("%s still has %s=%s", id, name, got))
			}
		}
	}
	return remains
}

var (
	shownQOS         = regexp.MustCompile(`^qos=(.+)\(\d+\)`)
	shownAssociation = regexp.MustCompile(`^clustername=\S* account=(.*) username=([^( ]*)\S* partition=(\S*)`)
)

// StillKnown names something that the change deletes and that the output of "scontrol show assoc_mgr" has, or is "".
func (c *Change) StillKnown(shown string) string {
	known := map[identity]bool{}
	for line := range strings.Lines(strings.ToLower(shown)) {
		if m := shownQOS.FindStringSubmatch(line); m != nil {
			known[identity{qos: m[1]}] = true
		} else if m := shownAssociation.FindStringSubmatch(line); m != nil {
			known[identity{account: m[1], user: m[2], partition: m[3]}] = true
		}
	}
	for _, gone := range c.Gone() {
		if known[gone.identity] {
			return gone.String()
		}
	}
	return ""
}

// HasUser reports whether a user has an association.
func (db Database) HasUser(name string) bool {
	return slices.ContainsFunc(db.entries, func(e entry) bool { return e.Kind == "user" && strings.EqualFold(e.Name, name) })
}
