package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

// These hold the output of getent, if the folder has them.
const groupFile, passwdFile = "group", "passwd"

// importUnixGroups makes the groups that partitions, MCS, reservations and scripts name.
func (acc *accounting) importUnixGroups() {
	wanted := slices.Concat(acc.groupsOfSettings(), acc.named[mention.UnixGroup])
	if len(wanted) == 0 {
		return
	}
	var atSite map[string][]string
	if acc.dump != "" && acc.folder.Has(groupFile) { // With no dump, the lab's users are not the site's.
		atSite = acc.readMembers()
		for _, n := range wanted {
			acc.admitOneOf(atSite[n.name], "member of the Unix group "+shorten(n.name), n.at)
		}
	}
	users := acc.Config.Users
	if len(users) == 0 {
		users = []string{"alice", "bob"}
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
			groups[n.name] = those(slices.Compact(slices.Sorted(slices.Values(members))), func(member string) bool {
				return slices.Contains(users, member) || acc.mayLogIn[member] && !acc.Config.SiteTooLarge
			})
			if slices.ContainsFunc(members, func(member string) bool { return !slices.Contains(users, member) }) {
				acc.report(n.at, what+" with only the members who have a login", "any other of the dump joins it once added to users in lab.yaml")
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

// admitOneOf gives a login to one of some users, if none has one and the dump has one. What says what each is.
func (acc *accounting) admitOneOf(users []string, what string, at Place) {
	first := slices.IndexFunc(users, func(user string) bool { return acc.mayLogIn[user] })
	if first >= 0 && !slices.ContainsFunc(users, func(user string) bool { return slices.Contains(acc.Config.Users, user) }) {
		acc.Config.Users = append(acc.Config.Users, users[first])
		acc.report(at, "gave a login to "+users[first]+" too", "no other "+what+" has one")
	}
}

func (acc *accounting) groupsOfSettings() (all []named) {
	for _, p := range acc.layout.partitions {
		if s := p.settings.Get("AllowGroups"); !strings.EqualFold(s.Value, "ALL") {
			for _, name := range strings.FieldsFunc(s.Value, func(r rune) bool { return r == ',' }) {
				all = append(all, named{name: strings.TrimSpace(name), at: s.At})
			}
		}
	}
	// As in MCSParameters=enforced,select:chem|physics.
	if s := acc.global.Get("MCSParameters"); strings.HasSuffix(strings.ToLower(acc.global.Value("MCSPlugin")), "group") {
		_, list, _ := strings.Cut(s.Value, ":")
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == '|' }) {
			all = append(all, named{name: name, at: s.At})
		}
	}
	return all
}

// readMembers returns the members of each group. A group may have several lines.
func (acc *accounting) readMembers() map[string][]string {
	groups := acc.readGetent(groupFile, "NAME:x:ID:MEMBERS")
	byPrimaryID := map[string][]string{}
	if acc.folder.Has(passwdFile) {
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
