package change

import (
	"context"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// reserve is a step for the stored plan's reservations. It costs nothing unless one of these plans has some.
func reserve(l Lab, verb volume.Reserving, report progress.Steps, plans ...*plan.Lab) step {
	return func(ctx context.Context) error {
		if !slices.ContainsFunc(plans, func(p *plan.Lab) bool { return len(p.Config.Reservations) > 0 }) {
			return nil
		}
		warnings, err := l.Volume.Reserve(ctx, verb)
		report.Warn(warnings...)
		return err
	}
}

func (b boot) reserve(ctx context.Context) error {
	return reserve(b.Lab, volume.ReserveNew, b.report, b.plan)(ctx)
}

func (r *rollout) reserve(verb volume.Reserving) step {
	return func(context.Context) error { return reserve(r.Lab, verb, r.report, r.Old, r.Next)(r.writing) }
}
