// Command slurmlab runs real, disposable Slurm clusters in containers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/passthrough"
)

func main() {
	// Ryuk would need a registry, and the lab cleans up without it.
	engine.DisableRyuk()
	err := rootCommand().ExecuteContext(untilSignal())
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "slurmlab:", err)
		if _, ok := errors.AsType[trouble](err); ok {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

// trouble is an error of a command whose exit code 1 is an answer.
type trouble struct{ error }

// untilSignal returns a context that ends at SIGINT or SIGTERM. The program then exits as soon as the command has
// nothing left to undo, whether or not that returns. A second signal ends it at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		caught := <-signals
		signal.Stop(signals)
		cancel()
		shutdown.Exit(int(passthrough.KilledBy(caught.(syscall.Signal))), local.Stretch(time.Second))
	}()
	return ctx
}

type exitCode = passthrough.ExitCode

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "slurmlab",
		Short: "Real, disposable Slurm clusters in containers",
		Example: `  slurmlab up
  slurmlab exec -- srun -N2 hostname
  slurmlab down`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: refuseEmpty,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		upCommand(),
		downCommand(),
		applyCommand(),
		upgradeCommand(),
		execCommand(),
		shellCommand(),
		statusCommand(),
		listCommand(),
		logsCommand(),
		resetCommand(),
		jobCommand(),
		nodeCommand(),
		daemonCommand(),
		clockCommand(),
		imageCommand(),
		testCommand(),
		compareCommand(),
		replayCommand(),
		suiteCommand(),
		runCommand(),
		chaosCommand(),
		envCommand(),
		holdCommand(),
		cpCommand(),
		restCommand(),
		forwardCommand(),
		sshConfigCommand(),
		doctorCommand(),
		importCommand(),
		composeCommand(),
	)
	return root
}

// group makes cmd a parent of others. Left to itself, cobra answers a mistyped one with help and exit code 0.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(children...)
	return cmd
}

// release is set by the linker for the binaries of `make dist`.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}
