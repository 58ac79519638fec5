package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func upgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade --slurm VERSION",
		Short: "Move a running lab to a newer Slurm, and keep its jobs and history",
		Long: `Move a running lab to a newer Slurm, in this order: accounting, controller, login, nodes.
With --only, the nodes may go before login, as in SchedMD's order.

A node is replaced once its jobs have ended. If a daemon refuses the new version, the lab
goes back to the old one. With no version, an upgrade that has begun goes on.`,
		Example: `  slurmlab upgrade --slurm 26.05
  slurmlab upgrade --slurm 26.05 --only accounting,controller
  slurmlab upgrade --debs ./debs`,
		Args: cobra.NoArgs,
	}
	to := lab.Upgrade{Progress: os.Stderr}
	cmd.Flags().StringVar(&to.Slurm, "slurm", "", "the Slurm `version` to move to")
	cmd.Flags().Var(pathFlag(&to.Debs), "debs", "a `folder` of your own Slurm packages to move to")
	cmd.Flags().StringVar(&to.Image, "image", "", "a prebuilt lab `image` to move to")
	cmd.Flags().Func("only", "move only these `roles`: accounting, controller, login, nodes", func(text string) error {
		to.Only = append(to.Only, verbs.Roles(text)...)
		return nil
	})
	_ = cmd.MarkFlagDirname("debs")
	_ = cmd.RegisterFlagCompletionFunc("slurm", cobra.FixedCompletions(platform.Versions(), cobra.ShellCompDirectiveNoFileComp))
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		if err := c.Upgrade(ctx, to); err != nil {
			return err
		}
		sayWarnings(ctx, c)
		return nil
	})
}
