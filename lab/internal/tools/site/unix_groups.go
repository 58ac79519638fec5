package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
)

// These hold the output of getent, if the folder has them.
const groupFile, passwdFile = "group", "passwd"

// importUnixGroups makes the groups that partitions, MCS and scripts name. hasDump says whether the lab's users are the site's.
func (im *importer) importUnixGroups(global line, hasDump bool) error {
	wanted := slices.Concat(im.groupsOfSettings(global), im.namedGroups)
	if len(wanted) == 0 {
		return nil
	}
	users := im.Config.Users
	if len(users) == 0 {
		users = []string{"alice", "bob"}
	}
	var atSite map[string][]string
	if hasDump && im.folder.has(groupFile) {
		var err error
		if atSite, err = im.readMembers(); err != nil {
			return err
		}
		for _, n := range wanted {
			users = im.admitOneOf(atSite[n.name], users, n)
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
			im.report(n.at, "names the Unix group "+shorten(n.name)+", which the lab lacks", "the lab cannot make one of that name")
		case isListed:
			groups[n.name] = slices.DeleteFunc(slices.Clone(users), func(user string) bool { return !slices.Contains(members, user) })
			if slices.ContainsFunc(members, func(member string) bool { return !slices.Contains(users, member) }) {
				im.report(n.at, what+" with only the members who have a login", "add others to users and unix_groups in lab.yaml")
			}
		case slices.Contains(users, n.name): // Each user has a group of the same name.
		case atSite != nil:
			groups[n.name] = nil
			im.report(n.at, what+" with no member", "the file "+groupFile+" does not have it")
		default:
			// One user is in and the others are out, so that the policy can be tried from both sides.
			groups[n.name] = users[:1]
			im.report(n.at, what+" with "+users[0]+" in it", "the folder does not say which of the lab's users are its members: set them under unix_groups in lab.yaml")
		}
	}
	if len(groups) > 0 {
		im.Config.UnixGroups = groups
	}
	return nil
}

// admitOneOf gives a login to a member of a group, if none has one and the dump has one, and returns the lab's users.
func (im *importer) admitOneOf(members, users []string, group named) []string {
	if slices.ContainsFunc(members, func(member string) bool { return slices.Contains(users, member) }) {
		return users
	}
	for _, member := range members {
		if im.mayLogIn[member] {
			im.Config.Users = append(users, member)
			im.report(group.at, "gave a login to "+member+" too", "no other member of the Unix group "+shorten(group.name)+" has one")
			return im.Config.Users
		}
	}
	return users
}

func (im *importer) groupsOfSettings(global line) (all []named) {
	for _, p := range im.partitions {
		if s, given := p.settings.get("AllowGroups"); given && !strings.EqualFold(s.value, "ALL") {
			for _, name := range strings.FieldsFunc(s.value, func(r rune) bool { return r == ',' }) {
				all = append(all, named{name: strings.TrimSpace(name), at: s.at})
			}
		}
	}
	// As in MCSParameters=enforced,select:chem|physics.
	if s, given := global.get("MCSParameters"); given && strings.HasSuffix(strings.ToLower(global.value("MCSPlugin")), "group") {
		_, list, _ := strings.Cut(s.value, ":")
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == '|' }) {
			all = append(all, named{name: name, at: s.at})
		}
	}
	return all
}

// readMembers returns the members of each group. A group may have several lines.
func (im *importer) readMembers() (map[string][]string, error) {
	groups, err := im.readGetent(groupFile, "NAME:x:ID:MEMBERS")
	if err != nil {
		return nil, err
	}
	byPrimaryID := map[string][]string{}
	if im.folder.has(passwdFile) {
		users, err := im.readGetent(passwdFile, "NAME:x:UID:GID:TEXT:HOME:SHELL")
		if err != nil {
			return nil, err
		}
		for _, user := range users {
			byPrimaryID[user[3]] = append(byPrimaryID[user[3]], user[0])
		}
	} else {
		im.report(Place{File: groupFile}, "left users out of their primary groups", "only the output of getent passwd, as the file "+passwdFile+", has those")
	}
	members := map[string][]string{}
	for _, group := range groups {
		members[group[0]] = slices.Concat(members[group[0]], splitList(group[3]), byPrimaryID[group[2]])
	}
	return members, nil
}

// readGetent returns the fields of each line.
func (im *importer) readGetent(name, form string) (rows [][]string, err error) {
	whole, err := im.folder.readText(name)
	if err != nil {
		return nil, err
	}
	for i, text := range strings.Split(whole, "\n") {
		// A + or - line stands for NIS.
		if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[:1], "#+-") {
			continue
		}
		if strings.Count(text, ":") != strings.Count(form, ":") {
			return nil, Place{name, i + 1}.errorf("expected %s, as getent %s prints it", form, name)
		}
		fields := strings.Split(text, ":")
		for j := range fields {
			fields[j] = strings.TrimSpace(fields[j])
		}
		rows = append(rows, fields)
	}
	return rows, nil
}
