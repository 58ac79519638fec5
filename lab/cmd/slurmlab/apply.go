package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f lab.yaml",
		Short: "Move a running lab to a new configuration, and keep its jobs",
		Long: `Move a running lab to a new configuration, and print the changes.

Jobs keep running. A change that would kill one, or that needs a reset or a new lab, is refused.
If a daemon does not survive the change, the old configuration is brought back.`,
		Example: `  slurmlab apply -f lab.yaml --dry-run
  slurmlab apply -f lab.yaml`,
		Args: cobra.NoArgs,
	}
	source := fileFlag(cmd)
	_ = cmd.MarkFlagRequired("file")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the changes, and make none")
	asJSON := cmd.Flags().Bool("json", false, "print the changes as JSON")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		cfg, err := source.load()
		if err != nil {
			return err
		}
		apply := c.Apply
		if *dryRun {
			apply = c.Preview
		}
		changes, err := apply(ctx, hostrun.SharingAs(ctx, c.Config(), cfg))
		if err != nil {
			return err
		}
		if !*dryRun && slices.ContainsFunc(changes.Settings, func(c lab.Change) bool { return strings.HasPrefix(c.Key, "accounts") }) {
			sayWarnings(ctx, c)
		}
		if *asJSON {
			return printJSON(changes)
		}
		_, err = fmt.Println(changes)
		return err
	})
}
