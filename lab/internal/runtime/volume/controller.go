package volume

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// MendState has a controller mend the saved state of the other, which was killed: it reads that with no restart.
// One that is down mends the state when it starts.
func (s *Volume) MendState(ctx context.Context, host string) {
	_ = s.Control(ctx, "mend", host, plan.Slurmctld)
}
