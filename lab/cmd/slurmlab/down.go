package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/janitor"
)

func downCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Remove a lab: its containers, network and volumes",
		Long:  "Remove a lab: its containers, network and volumes. A lab that is not there is no error.",
		Example: `  slurmlab down
  slurmlab down --name old
  slurmlab down --all`,
		Args: cobra.NoArgs,
	}
	name := nameFlag(cmd)
	all := cmd.Flags().Bool("all", false, "remove every lab but those that a running process, such as a test, owns")
	cmd.MarkFlagsMutuallyExclusive("name", "all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *all {
			return downAll(cmd.Context())
		}
		return down(cmd.Context(), *name)
	}
	return cmd
}

func down(ctx context.Context, name string) error {
	switch err := lab.Down(ctx, name); {
	case errors.Is(err, lab.ErrNoLab):
		say("There is no lab %s.", name)
	case err != nil:
		return err
	default:
		say("Removed the lab %s.", name)
	}
	return nil
}

func downAll(ctx context.Context) error {
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	// This takes the labs of owners that have died, so those that are still owned have live ones.
	sweepErr := janitor.Sweep(ctx, e)
	labs, err := lab.List(ctx)
	if err != nil {
		return err
	}
	return errors.Join(sweepErr, removeUnowned(labs, func(name string) error { return down(ctx, name) }))
}

// removeUnowned goes on after a failure, and returns them all.
func removeUnowned(labs []lab.Summary, remove func(name string) error) error {
	var errs []error
	for _, each := range labs {
		if each.Owned {
			say("Left the lab %s: a running process owns it.", each.Name)
			continue
		}
		errs = append(errs, remove(each.Name))
	}
	return errors.Join(errs...)
}
