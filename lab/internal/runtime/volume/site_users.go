package volume

import (
	"context"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// SiteUsersFile has names that the evidence must leave out, also when slurmdbd is dead or no longer knows them.
const SiteUsersFile = plan.DataDir + "/site-users"

// NoteSiteUsers adds names to SiteUsersFile.
func (s *Volume) NoteSiteUsers(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := s.script(ctx, []byte(strings.Join(names, "\n")+"\n"), "site-users", SiteUsersFile)
	return err
}
