package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/tools/passthrough"
)

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND...",
		Short: "Run a command in the lab",
		Long: `Run a command on the login host, in /shared, as the lab's first user.

Input, both outputs, the exit code and Ctrl-C pass through. No shell reads the
command, and it has a terminal only with -t.`,
		Example: `  slurmlab exec -- srun -N2 hostname
  slurmlab exec --user bob -- sbatch <job.sh
  slurmlab exec -e OMP_NUM_THREADS=2 -w /home/alice -- srun ./solver
  slurmlab exec -t -- srun --pty bash
  slurmlab exec --node node1 --user root -- sh -c 'tail /var/log/slurm/*.log'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a command, as in `slurmlab exec -- sinfo`")
			}
			return nil
		},
	}
	// Flags after the command's name are the command's.
	cmd.Flags().SetInterspersed(false)
	place := placeFlags(cmd)
	variables := cmd.Flags().StringArrayP("env", "e", nil, "set a variable, as `NAME=VALUE`; may be repeated")
	var folder string
	cmd.Flags().StringVarP(&folder, "workdir", "w", config.SharedFolder, "the working `folder` in the lab")
	terminal := cmd.Flags().BoolP("tty", "t", false, "give the command a terminal, which joins its two outputs")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, entry := range *variables {
			if strings.Index(entry, "=") < 1 {
				return fmt.Errorf("-e takes NAME=VALUE, not %.80q", entry)
			}
		}
		if !path.IsAbs(folder) {
			folder = path.Join(config.SharedFolder, folder)
		}
		return nil
	}
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		run := passthrough.Run
		if *terminal {
			run = passthrough.InTerminal
		}
		return run(ctx, place(c), args, func(command *lab.Cmd) {
			command.Dir, command.Env = folder, append(command.Env, *variables...)
		})
	})
}

// placeFlags adds --node and --user, and returns the function that finds the container which they name.
func placeFlags(cmd *cobra.Command) func(*lab.Cluster) *lab.Container {
	node := cmd.Flags().String("node", "login", "the host: a node, or controller, accounting or login")
	_ = cmd.RegisterFlagCompletionFunc("node", completeContainers)
	user := userFlag(cmd)
	return func(c *lab.Cluster) *lab.Container { return c.As(*user).Container(*node) }
}

func userFlag(cmd *cobra.Command) *string {
	user := cmd.Flags().String("user", "", "the user, or root (default: the lab's first user)")
	_ = cmd.RegisterFlagCompletionFunc("user", completeFromLab(func(_ context.Context, c *lab.Cluster) []string {
		return append(c.Config().Users, "root")
	}))
	return user
}
