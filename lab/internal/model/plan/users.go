package plan

import "slices"

// A User is a user of every host.
type User struct {
	Name string `json:"name"`
	UID  int    `json:"uid"`
	GID  int    `json:"gid"`
}

// AddUsers gives each name that has none a user, with its former IDs or else the lowest free ones, and returns those names.
func (p *Lab) AddUsers(names ...string) (added []string) {
	present, former, taken := map[string]bool{}, map[string]User{}, map[int]bool{}
	for _, user := range p.Users {
		present[user.Name], taken[user.UID], taken[user.GID] = true, true, true
	}
	for _, user := range p.FormerUsers {
		former[user.Name], taken[user.UID], taken[user.GID] = user, true, true
	}
	for _, id := range p.GroupIDs {
		taken[id] = true
	}
	id := 1001
	for _, name := range names {
		if present[name] {
			continue
		}
		user, returns := former[name]
		if !returns {
			for taken[id] {
				id++
			}
			user, taken[id] = User{name, id, id}, true
		}
		p.Users, added, present[name] = append(p.Users, user), append(added, name), true
	}
	p.FormerUsers = slices.DeleteFunc(p.FormerUsers, func(user User) bool { return present[user.Name] })
	return added
}

// RemoveUsers makes these users former ones.
func (p *Lab) RemoveUsers(names ...string) {
	leaves := setOf(names)
	p.Users = slices.DeleteFunc(p.Users, func(user User) bool {
		if leaves[user.Name] {
			p.FormerUsers = append(p.FormerUsers, user)
		}
		return leaves[user.Name]
	})
}

// Without returns the names that are not unwanted.
func Without(names, unwanted []string) []string {
	isUnwanted := setOf(unwanted)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return isUnwanted[name] })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
