package accounts

import (
	"cmp"
	"slices"
	"strings"
)

// A script gathers commands in stages. Within a stage, those that differ only in a name become one, since each takes a process.
type script struct {
	cluster  string
	commands []Command
	// open has the index of each command of this stage that can take another name.
	open map[string]int
}

func (s *script) nextStage() { s.open = map[string]int{} }

// add gives "VERB ENTITY name=NAME REST...".
func (s *script) add(line int, verb, entity, name string, rest ...string) {
	key := strings.Join(append([]string{verb, entity}, rest...), "\n")
	if i, has := s.open[key]; has && strings.Count(s.commands[i].Words[2], ",")+1 < UsersPerCommand {
		s.commands[i].Words[2] += "," + name
		return
	}
	s.open[key] = len(s.commands)
	s.commands = append(s.commands, Command{line, append([]string{verb, entity, "name=" + name}, rest...)})
}

// on addresses one record.
func (s *script) on(line int, verb string, id identity, rest ...string) {
	cluster := "cluster=" + s.cluster
	switch {
	case id.qos != "":
		s.add(line, verb, "qos", id.qos, rest...)
	case id == rootAccount:
		s.add(line, verb, "cluster", s.cluster, rest...)
	case id.isAccount() && verb == "delete":
		s.add(line, verb, "account", id.account) // With a cluster, the account would stay behind.
	case id.isAccount():
		s.add(line, verb, "account", id.account, append([]string{cluster}, rest...)...)
	case id.isUser():
		s.add(line, verb, "user", id.user, rest...)
	case verb == "add" && id.partition == "":
		s.add(line, verb, "user", id.user, "account="+id.account, cluster)
	default:
		// With no partition at all, sacctmgr would take those of every partition.
		where := []string{"account=" + id.account, cluster, "partition=" + cmp.Or(id.partition, `""`)}
		s.add(line, verb, "user", id.user, append(where, rest...)...)
	}
}

func (s *script) set(line int, id identity, options ...string) {
	if len(options) > 0 {
		s.on(line, "modify", id, append([]string{"set"}, options...)...)
	}
}

// settings makes the records of wanted that now lacks, and gives each its values.
//
// Slurm checks each command by itself: for a loop of preemption, and for a default QOS that an association may not use.
// So these are first taken away wherever they might be in the way, and set last.
func settings(now, wanted State, cluster string) []Command {
	s := script{cluster: cluster}
	order := wanted.inOrder()
	users := slices.DeleteFunc(slices.Clone(order), func(id identity) bool { return !id.isUser() })
	others := slices.DeleteFunc(slices.Clone(order), identity.isUser)
	tree := now
	stage := func(ids []identity, step func(id identity, from, to record)) {
		depth := 0
		for _, id := range ids {
			// Commands must not be joined across the levels of the tree.
			if own := len(tree.lineage(id)); own != depth {
				depth = own
				s.nextStage()
			}
			step(id, now[id], wanted[id])
		}
	}
	differs := func(from, to record, name string) bool { return from.Values[name] != to.Values[name] }
	exposed := exposedDefaults(now, wanted)

	stage(now.inOrder(), func(id identity, from, to record) {
		if exposed[id] && from.Values["DefaultQOS"] != "" {
			s.set(to.Line, id, "DefaultQOS=-1")
		}
		if from.Values["Preempt"] != "" && differs(from, to, "Preempt") {
			s.set(to.Line, id, "Preempt=")
		}
	})
	// An association that is about to go must not be without the default that it inherits.
	stage(now.inOrder(), func(id identity, from, _ record) {
		if exposed[id] && !wanted.has(id) && from.Values["QOS"] != "" {
			s.set(0, id, "QOS=")
		}
	})
	tree = wanted
	stage(others, func(id identity, from, to record) {
		switch {
		case !now.has(id) && id.isAccount():
			s.on(to.Line, "add", id, "parent="+to.Parent)
		case !now.has(id):
			s.on(to.Line, "add", id)
		case from.Parent != to.Parent:
			s.set(to.Line, id, "parent="+to.Parent)
		}
	})
	stage(order, func(id identity, from, to record) {
		// A + or - would be added to what is there.
		if list := to.Values["QOS"]; from.Values["QOS"] != "" && differs(from, to, "QOS") && strings.IndexAny(list, "+-") == 0 {
			s.set(to.Line, id, "QOS=")
		}
	})
	setValues := func(id identity, from, to record) { s.set(to.Line, id, options(id, from, to)...) }
	stage(others, setValues)
	stage(users, func(id identity, from, to record) { s.lists(to.Line, "add", id, to, from) })
	stage(users, setValues)
	stage(users, func(id identity, from, to record) { s.lists(to.Line, "delete", id, from, to) })
	// From the bottom up, so that no association inherits a default for a moment.
	slices.Reverse(order)
	stage(order, func(id identity, _, to record) {
		if exposed[id] && to.Values["DefaultQOS"] != "" {
			s.set(to.Line, id, "DefaultQOS="+to.Values["DefaultQOS"])
		}
	})
	return s.commands
}

// exposedDefaults are the associations whose default QOS, or list of QOS, changes, with all above and below them.
func exposedDefaults(now, wanted State) map[identity]bool {
	changes := func(id identity) bool {
		from, to := now[id], wanted[id]
		return wanted.has(id) && (from.Values["QOS"] != to.Values["QOS"] || from.Values["DefaultQOS"] != to.Values["DefaultQOS"] ||
			now.has(id) && from.Parent != to.Parent)
	}
	exposed := map[identity]bool{}
	for _, state := range []State{now, wanted} {
		for id := range state {
			if lineage := state.lineage(id); slices.ContainsFunc(lineage, changes) {
				for _, each := range lineage {
					exposed[each] = true
				}
			}
		}
	}
	return exposed
}

// options are those of "sacctmgr modify" that take a record from one set of values to another.
func options(id identity, from, to record) []string {
	var all []string
	names := differing(from, to)
	// Its default is the parent's name, which Slurm leaves as it was when an account moves.
	if from.Parent != "" && from.Parent != to.Parent && !slices.Contains(names, "Organization") && to.Values["Organization"] == "" {
		names = append(names, "Organization")
	}
	for _, name := range names {
		f, _ := fieldOf(id.kind(), name)
		value := cmp.Or(to.Values[name], to.defaultOf(id, name))
		switch {
		case name == "DefaultQOS" || name == "Coordinator" || name == "WCKeys":
			continue
		case f.form == resources:
			amounts := splitAmounts(value)
			for resource := range splitAmounts(from.Values[name]) {
				amounts[resource] = cmp.Or(amounts[resource], "-1")
			}
			value = joinAmounts(amounts)
		case value != "":
		case name == "DefaultWCKey" || name == "Preempt":
			continue // It goes with its key, or has gone.
		case name == "AdminLevel":
			value = "None"
		case name == "PreemptMode":
			value = "cluster"
		case name != "QOS" && name != "Comment":
			value = "-1"
		}
		all = append(all, name+"="+value)
	}
	return all
}

// onlyIn lists the words of a field that one record has and the other has not.
func onlyIn(one, other record, name string) string {
	theirs := wordsOf(other.Values[name])
	return strings.Join(slices.DeleteFunc(wordsOf(one.Values[name]), func(word string) bool { return slices.Contains(theirs, word) }), ",")
}

// lists adds or deletes the WCKeys and coordinated accounts that one record of a user has and the other has not.
func (s *script) lists(line int, verb string, id identity, one, other record) {
	if keys := onlyIn(one, other, "WCKeys"); keys != "" {
		s.add(line, verb, "user", id.user, "cluster="+s.cluster, "wckeys="+keys)
	}
	if accounts := onlyIn(one, other, "Coordinator"); accounts != "" {
		s.add(line, verb, "coordinator", id.user, "account="+accounts)
	}
}

// removals delete what now has of the records that from has and to has not: users, then accounts from the bottom up, then QOS.
func removals(now, from, to State, cluster string) []Command {
	s := script{cluster: cluster}
	order := now.inOrder()
	slices.Reverse(order)
	goes := func(id identity) bool { return from.has(id) && !to.has(id) }
	for _, isNext := range []func(identity) bool{
		identity.isUser,
		func(id identity) bool { return id.user != "" && !goes(identity{user: id.user}) },
		identity.isAccount,
		func(id identity) bool { return id.qos != "" },
	} {
		s.nextStage()
		for _, id := range order {
			if goes(id) && isNext(id) {
				s.on(0, "delete", id)
			}
		}
	}
	return s.commands
}
