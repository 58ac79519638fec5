package volume

import (
	"context"
	"path"
	"regexp"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// MendState has a controller mend the saved state of the other, which was killed: it reads that with no restart.
// One that is down mends the state when it starts.
func (s *Volume) MendState(ctx context.Context, host string) {
	_ = s.Control(ctx, "mend", host, plan.Slurmctld)
}

var missingState = regexp.MustCompile(`fatal: No [\w ]+ file \((/.+)\) to recover`)

// ForgetFirstStart mends a lab of layout 1, whose slurmctld was killed before it had ever saved one of its files,
// and reports whether it did. Without its clustername file, slurmctld reads what state there is and asks for no more.
func (s *Volume) ForgetFirstStart(ctx context.Context, death Death) bool {
	missing := missingState.FindStringSubmatch(death.Log)
	// Later layouts save every file at the start, and a file with an older copy was saved too: those are damage.
	if missing == nil || s.LastPlan().ImageOf(plan.RoleController).Layout > 1 {
		return false
	}
	if _, err := s.hosts.RootOn(ctx, death.Host, "test", "!", "-e", missing[1]+".old"); err != nil {
		return false
	}
	_, err := s.hosts.RootOn(ctx, death.Host, "rm", path.Dir(missing[1])+"/clustername")
	return err == nil
}
