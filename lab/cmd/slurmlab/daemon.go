package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func daemonCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "daemon",
		Short: "Stop, start, kill or pause one daemon",
		Long: `Stop, start, kill or pause one daemon. One that is down stays down until it is started.

DAEMON is one of ` + strings.Join(verbs.DaemonNames(), ", ") + `.
slurmd and munged need --node.`,
		Example: `  slurmlab daemon restart slurmctld
  slurmlab daemon stop slurmdbd
  slurmlab daemon kill slurmd --node node1`,
	})
	for _, verb := range verbs.Daemon {
		each := &cobra.Command{
			Use:               verb.Name + " DAEMON",
			Short:             verb.Summary,
			Example:           fmt.Sprintf("  slurmlab daemon %s slurmctld\n  slurmlab daemon %[1]s slurmd --node node1", verb.Name),
			Args:              namedArguments("DAEMON"),
			ValidArgsFunction: firstArgument(cobra.FixedCompletions(verbs.DaemonNames(), cobra.ShellCompDirectiveNoFileComp)),
		}
		// Unlike other flags, it may be empty, for the daemon's usual host. Users' copies of the example's conftest.py pass that.
		var node string
		each.Flags().Func("node", "the `NAME` of the daemon's host", func(name string) error { node = name; return nil })
		_ = each.RegisterFlagCompletionFunc("node", completeContainers)
		cmd.AddCommand(onLab(each, func(ctx context.Context, c *lab.Cluster, args []string) error {
			daemon, err := verbs.FindDaemon(c, args[0], node)
			if err != nil {
				return err
			}
			return verb.Do(daemon, ctx)
		}))
	}
	return cmd
}
