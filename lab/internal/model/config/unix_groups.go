package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
)

// MaxUnixGroups is as many as one map of lab.yaml may have.
const MaxUnixGroups = 2000

func checkUnixGroups(groups map[string][]string, users []string) error {
	if len(groups) == 0 {
		return nil
	}
	isUser := map[string]bool{}
	for _, name := range users {
		isUser[name] = true
	}
	return cmp.Or(
		checkCount(len(groups), MaxUnixGroups, "Unix groups that a lab can have"),
		checkEntries(groups, func(name string, members []string) error {
			return cmp.Or(naming.CheckUnixGroup(name), checkDistinct(members, func(member string) error {
				if !isUser[member] {
					return fmt.Errorf("%.60q is not a user of the lab: add it to users", member)
				}
				return nil
			}))
		}),
	)
}

// UnixGroupNames are sorted.
func (c Config) UnixGroupNames() []string { return slices.Sorted(maps.Keys(c.UnixGroups)) }
