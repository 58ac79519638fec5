package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/passthrough"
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
		return passthrough.Interactive(ctx, place(c), []string{"bash", "--login"})
	})
}
