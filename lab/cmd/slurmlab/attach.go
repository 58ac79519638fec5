package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
)

var defaultLabName = cmp.Or(os.Getenv("SLURMLAB_NAME"), "default")

// nameFlag adds --name to a command, and completes it from the labs on the engine.
func nameFlag(cmd *cobra.Command) *string {
	name := cmd.Flags().String("name", defaultLabName, "the lab's name")
	_ = cmd.RegisterFlagCompletionFunc("name", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		labs, _ := lab.List(cmd.Context())
		var names []string
		for _, each := range labs {
			names = append(names, each.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return name
}

// onLab makes cmd act on the running lab that --name names, once any interrupted change to it has been settled.
func onLab(cmd *cobra.Command, act func(ctx context.Context, c *lab.Cluster, args []string) error) *cobra.Command {
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		settle(ctx, c)
		return act(ctx, c, args)
	})
}

// settle only warns of a failure, since the command may be the one that clears the way.
func settle(ctx context.Context, c *lab.Cluster) {
	if err := c.Recover(ctx); err != nil && ctx.Err() == nil {
		say("slurmlab: warning: %v", err)
	}
}

// onLabAsItIs is onLab for a command that only looks, or that settles such a change in its own way.
func onLabAsItIs(cmd *cobra.Command, act func(ctx context.Context, c *lab.Cluster, args []string) error) *cobra.Command {
	name := nameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := attach(cmd.Context(), *name)
		if err != nil {
			return err
		}
		defer func() { _ = c.Close() }()
		return act(cmd.Context(), c, args)
	}
	return cmd
}

func attach(ctx context.Context, name string) (*lab.Cluster, error) {
	c, err := attachAnyRelease(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := checkCurrent(c); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func attachAnyRelease(ctx context.Context, name string) (*lab.Cluster, error) {
	c, err := lab.Attach(ctx, name)
	if errors.Is(err, lab.ErrNoLab) {
		return nil, fmt.Errorf("%w; start it with `slurmlab up%s`, or see `slurmlab list`", err, nameOption(name))
	}
	return c, err
}

// nameOption is what a suggested command needs in order to act on the same lab.
func nameOption(name string) string {
	if name == defaultLabName {
		return ""
	}
	return " --name " + name
}

// completeFromLab completes a word from the running lab that --name names.
func completeFromLab(words func(context.Context, *lab.Cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		name, _ := cmd.Flags().GetString("name")
		c, err := lab.Attach(cmd.Context(), name)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer func() { _ = c.Close() }()
		return words(cmd.Context(), c), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeContainers completes the host name of a container.
var completeContainers = completeFromLab(func(ctx context.Context, c *lab.Cluster) []string {
	containers, _ := c.Containers(ctx)
	var names []string
	for _, each := range containers {
		names = append(names, each.Name)
	}
	return names
})

// checkCurrent fails for a lab of an earlier release, until up has migrated it.
func checkCurrent(c *lab.Cluster) error { return backstage.Of(c).Hosts.Plan().CheckCurrent() }
