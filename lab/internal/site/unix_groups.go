package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/naming"
	"github.com/slurmlab/slurmlab/lab/internal/textfile"
)

// groupFile is the output of "getent group", if the folder has it.
const groupFile = "group"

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
		if atSite, err = im.readGroupFile(); err != nil {
			return err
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
			if len(groups[n.name]) < len(members) {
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

// readGroupFile returns the members of each group. A group may have several lines.
func (im *importer) readGroupFile() (map[string][]string, error) {
	data, _, err := im.folder.read(groupFile)
	if err != nil {
		return nil, err
	}
	im.folder.used[groupFile] = true
	groups := map[string][]string{}
	for i, text := range strings.Split(textfile.Decode(data), "\n") {
		// A + or - line stands for NIS.
		if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[:1], "#+-") {
			continue
		}
		fields := strings.Split(text, ":")
		if len(fields) != 4 {
			return nil, Place{groupFile, i + 1}.errorf("expected NAME:x:ID:MEMBERS, as getent group prints it")
		}
		groups[fields[0]] = append(groups[fields[0]], splitList(fields[3])...)
	}
	return groups, nil
}
