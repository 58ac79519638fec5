package plan

import (
	"fmt"
	"slices"
	"strings"
)

// firstGroupID lies above the IDs of the most users that a lab starts with.
const firstGroupID = 20_001

// NumberGroups gives an ID to each Unix group that has none.
func (p *Lab) NumberGroups() {
	if len(p.Config.UnixGroups) == 0 {
		return
	}
	if p.GroupIDs == nil {
		p.GroupIDs = map[string]int{}
	}
	taken := map[int]bool{}
	for _, user := range slices.Concat(p.Users, p.FormerUsers) {
		taken[user.GID] = true
	}
	for _, id := range p.GroupIDs {
		taken[id] = true
	}
	id := firstGroupID
	for _, name := range p.Config.UnixGroupNames() {
		if p.GroupIDs[name] != 0 {
			continue
		}
		for taken[id] {
			id++
		}
		p.GroupIDs[name], taken[id] = id, true
	}
}

// groupsFile has "name:gid:members" lines. A group with a user's name is that user's own.
func (p *Lab) groupsFile() string {
	var text strings.Builder
	for _, name := range p.Config.UnixGroupNames() {
		id := p.GroupIDs[name]
		if i := slices.IndexFunc(p.Users, func(user User) bool { return user.Name == name }); i >= 0 {
			id = p.Users[i].GID
		}
		fmt.Fprintf(&text, "%s:%d:%s\n", name, id, strings.Join(slices.Sorted(slices.Values(p.Config.UnixGroups[name])), ","))
	}
	return text.String()
}
