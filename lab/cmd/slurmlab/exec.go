package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/shutdown"
)

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND...",
		Short: "Run a command in the lab",
		Long: `Run a command on the login container, in /shared, as the lab's first user.

Input, both outputs, the exit code and Ctrl-C pass through. No shell reads the
command, and it has no terminal: "slurmlab shell" gives one.`,
		Example: `  slurmlab exec -- srun -N2 hostname
  slurmlab exec --user bob -- sbatch <job.sh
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
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		return passThrough(ctx, place(c), args, nil)
	})
}

// placeFlags adds --node and --user, and returns the function that finds the container which they name.
func placeFlags(cmd *cobra.Command) func(*lab.Cluster) *lab.Container {
	node := cmd.Flags().String("node", "login", "the container: a node, or controller, accounting or login")
	user := cmd.Flags().String("user", "", "the user, or root (default: the lab's first user)")
	_ = cmd.RegisterFlagCompletionFunc("node", completeContainers)
	_ = cmd.RegisterFlagCompletionFunc("user", completeFromLab(func(_ context.Context, c *lab.Cluster) []string {
		return append(c.Config().Users, "root")
	}))
	return func(c *lab.Cluster) *lab.Container { return c.As(*user).Container(*node) }
}

// passThrough runs a command in the lab as if it ran here. It has a terminal if size is not nil.
func passThrough(ctx context.Context, on *lab.Container, argv []string, size terminalSize, adjustments ...func(*lab.Cmd)) error {
	signals := make(chan os.Signal, 8)
	// With SIGPIPE caught, a closed output is a failed write, which ends the command instead of orphaning it.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGWINCH, syscall.SIGPIPE, syscall.SIGUSR1, syscall.SIGUSR2)
	if !signal.Ignored(syscall.SIGHUP) { // as nohup has it
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	defer shutdown.Hold()()
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on, what Ctrl-C means is for the command to say.
	ctx, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)

	command := on.Command(ctx, argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, cancellableWriter{ctx, os.Stdout}, cancellableWriter{ctx, os.Stderr}
	if size != nil {
		command.Terminal, command.Env = true, []string{"TERM=" + terminalType()}
	}
	for _, adjust := range adjustments {
		adjust(command)
	}
	if err := command.Start(); err != nil {
		return err
	}
	size.copyTo(command)
	finished := make(chan error, 1)
	go func() { finished <- command.Wait() }()
	for {
		select {
		case err := <-finished:
			return asExitCode(ctx, err)
		case caught := <-signals:
			switch number := caught.(syscall.Signal); number {
			case syscall.SIGWINCH:
				size.copyTo(command)
			case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2:
				// Aside, so that SIGTERM still gets through when the container hangs. The command may have just ended.
				go func() { _ = command.Signal(cmp.Or(linuxNumbers[number], number)) }()
			case syscall.SIGTERM, syscall.SIGHUP:
				end(killedBy(number))
			}
		}
	}
}

// linuxNumbers are those that differ on macOS.
var linuxNumbers = map[syscall.Signal]syscall.Signal{syscall.SIGUSR1: 10, syscall.SIGUSR2: 12}

func asExitCode(ctx context.Context, err error) error {
	if exit, ok := errors.AsType[*lab.ExitError](err); ok && ctx.Err() == nil {
		return exitCode(exit.Code)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, syscall.EPIPE):
		return killedBy(syscall.SIGPIPE)
	}
	return err
}

func killedBy(number syscall.Signal) exitCode { return exitCode(128 + int(number)) }
