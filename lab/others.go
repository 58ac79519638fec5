package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/maker"
)

// ErrNotYours is wrapped by the error of [Down] and [Cluster.Reset] for a lab that another user of the engine made.
// The lab is then as it was.
var ErrNotYours = errors.New("the lab is another user's")

// checkYours lets a lab pass that does not say who made it.
func checkYours(parts []platform.Labels) error {
	me := maker.Me()
	for _, labels := range parts {
		if user := maker.Of(labels); user.Name != "" && !me.Is(user) {
			return fmt.Errorf("%w: %s made %s", ErrNotYours, user.Name, labels[plan.LabelLab])
		}
	}
	return nil
}

// checkMayWipe asks the engine only about a lab that this process does not own.
func checkMayWipe(ctx context.Context, c *Cluster) error {
	if c.isOwned() {
		return nil
	}
	parts, err := c.hosts.Connection().Labelled(ctx, plan.Selector(c.plan().ID))
	if err != nil {
		return err
	}
	return checkYours(parts)
}
