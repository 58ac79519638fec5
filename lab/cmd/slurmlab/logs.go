package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs --out DIR",
		Short: "Save the lab's logs, configuration and state, with a timeline",
		Long: `Save every daemon's log, the configuration, the queue, the nodes and the accounting records
to a folder, and print the path of its report.html. Keys, tokens and passwords are left out.
It also works on a lab that is dead, paused or stopped.`,
		Example: "  slurmlab logs --out evidence",
		Args:    cobra.NoArgs,
	}
	out := new(string)
	cmd.Flags().Var(pathFlag(out), "out", "the folder to write to; it is made if it is missing")
	_ = cmd.MarkFlagDirname("out")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *out == "" {
			return errors.New("name the folder to write to, with --out DIR")
		}
		return nil
	}
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		if err := c.SaveEvidence(ctx, *out); err != nil {
			return err
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(*out, "report.html"))
		return err
	})
}
