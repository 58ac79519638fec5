package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/tools/follow"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [-f] [DAEMON]",
		Short: "Print or follow the lab's logs, or save them with a timeline",
		Long: `Print the logs of a daemon, a host or the whole lab from their start. With -f, go on
through restarts and resets, until the lab is removed.

With --out, save every daemon's log, the configuration, the queue, the nodes and the accounting records
to a folder, and print the path of its report.html. Keys, tokens and passwords are left out of that.
It also works on a lab that is dead, paused or stopped.`,
		Example: `  slurmlab logs -f slurmctld
  slurmlab logs slurmd --node node1
  slurmlab logs --out evidence`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(cobra.FixedCompletions(verbs.DaemonNames(), cobra.ShellCompDirectiveNoFileComp)),
	}
	var out string
	var choice follow.Choice
	cmd.Flags().Var(pathFlag(&out), "out", "the folder to write to; it is made if it is missing")
	_ = cmd.MarkFlagDirname("out")
	following := cmd.Flags().BoolP("follow", "f", false, "go on printing what is new")
	cmd.Flags().StringVar(&choice.Host, "node", "", "only the logs of the host `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("node", completeContainers)
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		switch prints := *following || len(args) > 0 || choice.Host != ""; {
		case out == "" && !prints:
			return errors.New("name the folder to write to, with --out DIR; or name a daemon, or follow all with -f")
		case out != "" && prints:
			return errors.New("--out saves every log, so it takes no daemon, --node or -f")
		case len(args) == 0:
			return nil
		case !slices.Contains(verbs.DaemonNames(), args[0]):
			return fmt.Errorf("no daemon is called %.40q: they are %s", args[0], strings.Join(verbs.DaemonNames(), ", "))
		}
		choice.Daemon = args[0]
		return nil
	}
	name := nameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		c, err := attachAnyRelease(ctx, *name)
		if err != nil {
			return err
		}
		defer func() { _ = c.Close() }()
		if out == "" {
			if err := checkCurrent(c); err != nil {
				return err
			}
			return printLogs(ctx, c, choice, *following)
		}
		if err := c.SaveEvidence(ctx, out); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(out, "report.html"))
		return err
	}
	return cmd
}

func printLogs(ctx context.Context, c *lab.Cluster, choice follow.Choice, following bool) error {
	if choice.Daemon == plan.Slurmctld && choice.Host == "" {
		choice.Host = plan.Controller // and not its backup
	}
	_, notOneDaemon := verbs.FindDaemon(c, choice.Daemon, choice.Host)
	choice.Labelled = notOneDaemon != nil
	logs := follow.New(c, choice, os.Stdout)
	switch found, err := logs.Print(ctx, !following); {
	case err != nil:
		return err
	case !found && (!following || !mayBeLaunched(c.Config(), choice)):
		return fmt.Errorf("the lab has no log of %s; `slurmlab status%s` names its hosts", choice, nameOption(c.Name()))
	case !following:
		return nil
	}
	if err := logs.Follow(ctx, os.Stderr); err != nil {
		return err
	}
	say("The lab %s was removed.", c.Name())
	return nil
}

// mayBeLaunched reports whether an elastic group may yet start a node with such a log.
func mayBeLaunched(cfg lab.Config, choice follow.Choice) bool {
	roles := plan.DaemonNamed(choice.Daemon).Roles
	return (roles == nil || slices.Contains(roles, plan.RoleNode)) && slices.ContainsFunc(cfg.Nodes, func(g lab.NodeGroup) bool {
		names := config.NodeGroup{Name: g.Name, Names: g.Names, Count: g.Count, Max: g.Max}.HostNames()
		return g.Max > g.Count && (choice.Host == "" || slices.Contains(names, choice.Host))
	})
}
