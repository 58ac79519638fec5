package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
)

func resetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Make a lab like new, and keep its containers",
		Long: `Make a lab like new, and keep its containers.

Jobs, history, added users, accounts and nodes, faults, and the contents of /shared and /home are lost.
Folders from "up --share" stay shared, and nothing in them is touched.
Without -f the lab keeps its configuration. With a file that names no slurm, image or debs, it keeps those.`,
		Example: `  slurmlab reset
  slurmlab reset -f other.yaml`,
		Args: cobra.NoArgs,
	}
	source := fileFlag(cmd)
	force := cmd.Flags().Bool("force", false, "also reset the lab of another user of the engine")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		cfg := c.Config()
		if source.given() {
			given, err := source.load()
			if err != nil {
				return err
			}
			if given.Slurm == "" && given.Image == "" && given.Debs == "" {
				given.Slurm, given.Image, given.Debs = cfg.Slurm, cfg.Image, cfg.Debs
			}
			cfg = hostrun.SharingAs(ctx, cfg, given)
		}
		cfg.Progress = os.Stderr
		reset := c.Reset
		if *force {
			reset = c.ForceReset
		}
		err := reset(ctx, cfg)
		if errors.Is(err, lab.ErrNotYours) {
			return fmt.Errorf("%w; --force resets it all the same", err)
		}
		if errors.Is(err, lab.ErrNeedsNewLab) {
			return fmt.Errorf("%w; run `slurmlab down%[2]s`, then `slurmlab up%[2]s`", err, nameOption(c.Name()))
		}
		return err
	})
}
