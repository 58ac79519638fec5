package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/tools/passthrough"
)

func shellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shell",
		Short: "Open a terminal in the lab",
		Long:  "Open bash on the login host, in /shared, as the lab's first user. Every user may use sudo.",
		Example: `  slurmlab shell
  slurmlab shell --node node1 --user root`,
		Args: cobra.NoArgs,
	}
	place := placeFlags(cmd)
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		stop := keepLimits(ctx, c)
		defer stop()
		return passthrough.Interactive(ctx, place(c), []string{"bash", "--login"})
	})
}

// keepLimits has the limits that are typed into a shell hold, since the lab sees none of its commands.
func keepLimits(ctx context.Context, c *lab.Cluster) (stop func()) {
	var told string
	return poll.Meanwhile(ctx, time.Second, func(ctx context.Context) {
		// Once begun, turning enforcement on is finished.
		if err := c.EnforceLimits(context.WithoutCancel(ctx)); err != nil && err.Error() != told {
			told = err.Error()
			say("%s\r", told) // The terminal is raw.
		}
	})
}
