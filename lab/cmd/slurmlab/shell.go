package main

import (
	"context"
	"sync"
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
		Long:  "Open bash on the login container, in /shared, as the lab's first user. Every user may use sudo.",
		Example: `  slurmlab shell
  slurmlab shell --node node1 --user root`,
		Args: cobra.NoArgs,
	}
	place := placeFlags(cmd)
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		open, closed := context.WithCancel(ctx)
		var keeper sync.WaitGroup
		defer keeper.Wait()
		defer closed()
		keeper.Go(func() { keepLimits(open, c) })
		return passthrough.Interactive(ctx, place(c), []string{"bash", "--login"})
	})
}

// keepLimits has the limits that are typed into a shell hold, since the lab sees none of its commands.
func keepLimits(open context.Context, c *lab.Cluster) {
	var told string
	for poll.Pause(open, time.Second); open.Err() == nil; poll.Pause(open, time.Second) {
		// Once begun, turning enforcement on is finished.
		if err := c.EnforceLimits(context.WithoutCancel(open)); err != nil && err.Error() != told {
			told = err.Error()
			say("%s\r", told) // The terminal is raw.
		}
	}
}
