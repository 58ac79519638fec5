package accounts

import (
	"slices"
	"strings"
)

// wckeys gathers the users who have the same WCKeys, since a command for each user would be slow.
type wckeys struct {
	groups []*wckeyGroup
	byKeys map[string]*wckeyGroup
	noted  map[string]bool
}

type wckeyGroup struct {
	line        int
	keys, first string
	users       []string
}

// note takes a user's keys from the first line that has any. A dump repeats them on the user's other lines.
func (w *wckeys) note(user entry) {
	first := strings.ToLower(user.get("DefaultWCKey").value)
	others := slices.DeleteFunc(user.get("WCKeys").words(), func(key string) bool { return key == first })
	keys := strings.Trim(first+","+strings.Join(others, ","), ",")
	if keys == "" || w.noted[user.identity().user] {
		return
	}
	if w.noted == nil {
		w.noted, w.byKeys = map[string]bool{}, map[string]*wckeyGroup{}
	}
	group := w.byKeys[first+" "+keys]
	if group == nil || len(group.users) == UsersPerCommand {
		group = &wckeyGroup{line: user.line, keys: keys, first: first}
		w.byKeys[first+" "+keys], w.groups = group, append(w.groups, group)
	}
	w.noted[user.identity().user], group.users = true, append(group.users, user.Name)
}

func (w *wckeys) commands(cluster string) []Command {
	var commands []Command
	for _, group := range w.groups {
		who := []string{"user", "name=" + strings.Join(group.users, ","), "cluster=" + cluster}
		commands = append(commands, Command{group.line, slices.Concat([]string{"add"}, who, []string{"wckeys=" + group.keys})})
		if group.first != "" {
			commands = append(commands, Command{group.line, slices.Concat([]string{"modify"}, who, []string{"set", "defaultwckey=" + group.first})})
		}
	}
	return commands
}
