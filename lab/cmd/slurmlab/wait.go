package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

// waitOnLab is onLabAsItIs for a wait. That ends at --timeout, or when a part of the lab has died unasked.
func waitOnLab(cmd *cobra.Command, wait func(ctx context.Context, c *lab.Cluster, args []string) error) *cobra.Command {
	timeout := cmd.Flags().Duration("timeout", 2*time.Minute, "how long to wait")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout must be above 0")
		}
		limit := local.Stretch(*timeout)
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s have passed", limit))
		defer cancel()
		ctx, giveUp := context.WithCancelCause(ctx)
		defer giveUp(nil)
		defer poll.Meanwhile(ctx, local.Stretch(time.Second), func(ctx context.Context) {
			if err := c.Health(ctx); supervise.IsDeath(err) {
				giveUp(err)
			}
		})()
		return wait(ctx, c, args)
	})
}

func nodeWaitCommand() *cobra.Command {
	return waitOnLab(&cobra.Command{
		Use:               "wait NAME STATE",
		Short:             "Wait until a node is in a state; IDLE means that it can take a job",
		Example:           "  slurmlab node wait node1 DOWN",
		Args:              namedArguments("NAME", "STATE"),
		ValidArgsFunction: firstArgument(completeContainers),
	}, func(ctx context.Context, c *lab.Cluster, args []string) error {
		state, err := verbs.NodeState(args[1])
		if err != nil {
			return err
		}
		return c.WaitNode(ctx, args[0], state)
	})
}
