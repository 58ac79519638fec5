package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func nodeCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "node",
		Short: "Add, remove, stop, start or break a node or another host",
		Long: `Add, remove, stop, start or break a node or another host.

NAME is a node, or controller, backup, accounting or login.
Each command returns when the host is really down, or really serves again.`,
		Example: `  slurmlab node add gpu1 --cpus 8 --gpus a100:4
  slurmlab node kill node1
  slurmlab node start node1
  slurmlab node restart controller`,
	})
	cmd.AddCommand(nodeAddCommand(), nodeRemoveCommand(), nodeWaitCommand())
	for _, verb := range verbs.Container {
		cmd.AddCommand(onLab(&cobra.Command{
			Use:               verb.Name + " NAME",
			Short:             verb.Summary,
			Example:           fmt.Sprintf("  slurmlab node %s node1\n  slurmlab node %[1]s controller", verb.Name),
			Args:              namedArguments("NAME"),
			ValidArgsFunction: firstArgument(completeContainers),
		}, func(ctx context.Context, c *lab.Cluster, args []string) error {
			return verb.Do(c.Container(args[0]), ctx)
		}))
	}
	for _, verb := range verbs.GPU {
		cmd.AddCommand(onLab(&cobra.Command{
			Use:               verb.Name + " NAME INDEX",
			Short:             verb.Summary,
			Example:           fmt.Sprintf("  slurmlab node %s gpu1 0", verb.Name),
			Args:              namedArguments("NAME", "INDEX"),
			ValidArgsFunction: firstArgument(completeContainers),
		}, func(ctx context.Context, c *lab.Cluster, args []string) error {
			index, err := strconv.Atoi(args[1])
			if err != nil {
				return fmt.Errorf("%.40q is not a GPU's index: the first is 0", args[1])
			}
			return verb.Do(c.Container(args[0]).GPU(index), ctx)
		}))
	}
	return cmd
}

func nodeAddCommand() *cobra.Command {
	var node lab.NodeGroup
	var memory, gpus string
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a node to the running lab, by slurmd -Z",
		Example: `  slurmlab node add node3
  slurmlab node add gpu1 --cpus 32 --memory 64G --gpus a100:2,h100:2`,
		Args:              namedArguments("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.IntVar(&node.CPUs, "cpus", 4, "the number of CPUs")
	flags.StringVar(&memory, "memory", "", "the memory, a `SIZE` such as 64G (default 1G for each CPU, and at least 4G)")
	flags.StringVar(&gpus, "gpus", "", "fake GPUs, as `TYPE:N,...`")
	flags.IntVar(&node.Shards, "shards", 0, "how many shards the GPUs offer together")
	flags.StringSliceVar(&node.Features, "features", nil, "the node's features")
	flags.StringVar(&node.Partition, "partition", "", "the partition to join, if not the default one")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, args []string) (err error) {
		node.Name = args[0]
		if node.CPUs < 1 {
			return fmt.Errorf("--cpus: a node needs at least 1, not %d", node.CPUs)
		}
		if flags.Changed("memory") {
			if node.Memory, err = lab.ParseSize(memory); err != nil {
				return fmt.Errorf("--memory: %w", err)
			}
		}
		if flags.Changed("gpus") {
			if node.GPUs, err = lab.ParseGPUs(gpus); err != nil {
				return fmt.Errorf("--gpus: %w", err)
			}
		}
		if err := c.AddNode(ctx, node); err != nil || len(node.GPUs) == 0 {
			return err
		}
		sayWarnings(ctx, c)
		return nil
	})
}

func nodeRemoveCommand() *cobra.Command {
	return onLabAsItIs(&cobra.Command{
		Use:               "rm NAME",
		Short:             "Remove an added node from Slurm and from the lab",
		Example:           "  slurmlab node rm gpu1",
		Args:              namedArguments("NAME"),
		ValidArgsFunction: firstArgument(completeContainers),
	}, func(ctx context.Context, c *lab.Cluster, args []string) error { return c.RemoveNode(ctx, args[0]) })
}
