package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

// These hold the output of getent, if the folder has them.
const groupFile, passwdFile = "group", "passwd"

// importUnixGroups makes the groups that partitions, MCS and scripts name.
func (acc *accounting) importUnixGroups() {
	wanted := slices.Concat(acc.groupsOfSettings(), acc.named[mention.UnixGroup])
	if len(wanted) == 0 {
		return
	}
	users := acc.Config.Users
	if len(users) == 0 {
		users = []string{"alice", "bob"}
	}
	var atSite map[string][]string
	if acc.dump != "" && acc.folder.has(groupFile) { // With no dump, the lab's users are not the site's.
		atSite = acc.readMembers()
		for _, n := range wanted {
			users = acc.admitOneOf(atSite[n.name], users, n)
		}
	}
	groups, seen := map[string][]string{}, map[string]bool{"root": true}
	for _, n := range wanted {
		if seen[n.name] {
			continue
		}
		seen[n.name] = true
		members, isListed := atSite[n.name]
		what := "made the Unix group " + shorten(n.name)
		switch {
		case naming.CheckUnixGroup(n.name) != nil:
			acc.report(n.at, "names the Unix group "+shorten(n.name)+", which the lab lacks", "the lab cannot make one of that name")
		case isListed:
			groups[n.name] = those(users, func(user string) bool { return slices.Contains(members, user) })
			if slices.ContainsFunc(members, func(member string) bool { return !slices.Contains(users, member) }) {
				acc.report(n.at, what+" with only the members who have a login", "add others to users and unix_groups in lab.yaml")
			}
		case slices.Contains(users, n.name): // Each user has a group of the same name.
		case atSite != nil:
			groups[n.name] = nil
			acc.report(n.at, what+" with no member", "the file "+groupFile+" does not have it")
		default:
			// One user is in and the others are out, so that the policy can be tried from both sides.
			groups[n.name] = users[:1]
			acc.report(n.at, what+" with "+users[0]+" in it", "the folder does not say which of the lab's users are its members: set them under unix_groups in lab.yaml")
		}
	}
	if len(groups) > 0 {
		acc.Config.UnixGroups = groups
	}
}

// admitOneOf gives a login to a member of a group, if none has one and the dump has one, and returns the lab's users.
func (acc *accounting) admitOneOf(members, users []string, group named) []string {
	if slices.ContainsFunc(members, func(member string) bool { return slices.Contains(users, member) }) {
		return users
	}
	for _, member := range members {
		if acc.mayLogIn[member] {
			acc.Config.Users = append(users, member)
			acc.report(group.at, "gave a login to "+member+" too", "no other member of the Unix group "+shorten(group.name)+" has one")
			return acc.Config.Users
		}
	}
	return users
}

func (acc *accounting) groupsOfSettings() (all []named) {
	for _, p := range acc.layout.partitions {
		if s := p.settings.get("AllowGroups"); !strings.EqualFold(s.value, "ALL") {
			for _, name := range strings.FieldsFunc(s.value, func(r rune) bool { return r == ',' }) {
				all = append(all, named{name: strings.TrimSpace(name), at: s.at})
			}
		}
	}
	// As in MCSParameters=enforced,select:chem|physics.
	if s := acc.global.get("MCSParameters"); strings.HasSuffix(strings.ToLower(acc.global.value("MCSPlugin")), "group") {
		_, list, _ := strings.Cut(s.value, ":")
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == '|' }) {
			all = append(all, named{name: name, at: s.at})
		}
	}
	return all
}

// readMembers returns the members of each group. A group may have several lines.
func (acc *accounting) readMembers() map[string][]string {
	groups := acc.readGetent(groupFile, "NAME:x:ID:MEMBERS")
	byPrimaryID := map[string][]string{}
	if acc.folder.has(passwdFile) {
		for _, user := range acc.readGetent(passwdFile, "NAME:x:UID:GID:TEXT:HOME:SHELL") {
			byPrimaryID[user[3]] = append(byPrimaryID[user[3]], user[0])
		}
	} else {
		acc.report(Place{File: groupFile}, "left users out of their primary groups", "only the output of getent passwd, as the file "+passwdFile+", has those")
	}
	members := map[string][]string{}
	for _, group := range groups {
		members[group[0]] = slices.Concat(members[group[0]], splitList(group[3]), byPrimaryID[group[2]])
	}
	return members
}

// readGetent returns the fields of each line.
func (acc *accounting) readGetent(name, form string) (rows [][]string) {
	for at, text := range acc.rows(name) {
		switch {
		case text[0] == '+' || text[0] == '-': // It stands for NIS.
		case strings.Count(text, ":") != strings.Count(form, ":"):
			acc.refuse(at, "expected %s, as getent %s prints it", form, name)
		default:
			rows = append(rows, each(strings.Split(text, ":"), strings.TrimSpace))
		}
	}
	return rows
}
