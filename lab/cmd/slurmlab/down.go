package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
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
	all := cmd.Flags().Bool("all", false, "remove all your labs but those that a running process, such as a test, owns")
	force := cmd.Flags().Bool("force", false, "also remove the labs of other users of the engine")
	cmd.MarkFlagsMutuallyExclusive("name", "all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *all {
			return downAll(cmd.Context(), *force)
		}
		return down(cmd.Context(), *name, *force)
	}
	return cmd
}

func down(ctx context.Context, name string, force bool) error {
	remove := lab.Down
	if force {
		remove = lab.ForceDown
	}
	switch err := remove(ctx, name); {
	case errors.Is(err, lab.ErrNotYours):
		return fmt.Errorf("%w; --force removes it all the same", err)
	case errors.Is(err, lab.ErrNoLab):
		say("There is no lab %s.", name)
	case err != nil:
		return err
	default:
		say("Removed the lab %s.", name)
	}
	return nil
}

func downAll(ctx context.Context, force bool) error {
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
	return errors.Join(sweepErr, removeUnowned(labs, force, func(name string) error { return down(ctx, name, force) }))
}

// removeUnowned goes on after a failure, and returns them all.
func removeUnowned(labs []lab.Summary, force bool, remove func(name string) error) error {
	var errs []error
	for _, each := range labs {
		switch {
		case each.Owned:
			say("Left the lab %s: a running process owns it.", each.Name)
		case each.Yours || force:
			errs = append(errs, remove(each.Name))
		case each.User == "":
			say("Left the lab %s, which does not say who made it. If it is yours: slurmlab down%s", each.Name, nameOption(each.Name))
		default:
			say("Left the lab %s: %s made it.", each.Name, each.User)
		}
	}
	return errors.Join(errs...)
}
