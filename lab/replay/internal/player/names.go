package player

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
)

// aliases give the trace's name for each that a lab cannot have.
type aliases map[string]string

// inLab is the lab's name for one of the trace. It is the same in every lab.
func inLab(name string, rule naming.Rule) string {
	if lower := strings.ToLower(name); name == "" || name == "root" || rule.Check(lower) == nil {
		return lower
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return fmt.Sprintf("named-%x", hash.Sum64())
}

func userInLab(name string) string { return inLab(name, naming.User) }

// recordInLab is for an account or a QOS, which a dump may have under any name.
func (s *Site) recordInLab(kind, name string) string {
	if lower := strings.ToLower(name); s.declared[record{kind: kind, name: lower}] {
		return lower
	}
	return inLab(name, naming.Account)
}

func (a aliases) inTrace(name string) string {
	if original, isAlias := a[name]; isAlias {
		return original
	}
	return name
}

var userLine = regexp.MustCompile(`(?im)^([ \t]*User[ \t]*-[ \t]*)('[^'\n]*'|"[^"\n]*"|[^:\n]*)`)

// addUsers gives each of the trace's users a login. One whose name a lab cannot have is renamed, in the accounts dump too.
func (s *Site) addUsers() {
	s.names = aliases{}
	has, seen, renamed := map[string]bool{"root": true}, map[string]bool{}, map[string]string{}
	for _, name := range s.cfg.Users {
		has[name] = true
	}
	for _, j := range s.trace.Jobs {
		for _, name := range []string{j.Account, j.QOS} {
			if _, known := s.names[name]; !known {
				s.names[inLab(name, naming.Account)], s.names[name] = name, name
			}
		}
		if seen[j.User] {
			continue
		}
		name := userInLab(j.User)
		if seen[j.User] = true; !has[name] {
			s.cfg.Users, has[name] = append(s.cfg.Users, name), true
		}
		if name != j.User {
			renamed[strings.ToLower(j.User)] = name
		}
	}
	s.cfg.Accounts = userLine.ReplaceAllStringFunc(s.cfg.Accounts, func(line string) string {
		match := userLine.FindStringSubmatch(line)
		if name := renamed[strings.ToLower(strings.Trim(match[2], `'" `))]; name != "" {
			return match[1] + "'" + name + "'"
		}
		return line
	})
	if len(renamed) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("users whose names a lab cannot have, and whom job_submit.lua and reservations see under another: %d", len(renamed)))
	}
}
