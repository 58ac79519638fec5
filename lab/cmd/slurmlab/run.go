package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- HOST-COMMAND...",
		Short: "Run a command of this machine with a new lab behind sbatch, srun and the rest",
		Long: `Start a lab, run a command on this machine with Slurm's commands on its PATH, and remove the lab.
The exit code is the command's.

Jobs see the working folder and a new $TMPDIR at their own paths, and may read your Python environment.
These are bind mounts, so the engine must be local.

When the command has succeeded, run waits for its jobs, and fails if it must cancel one that could still end.
What jobs wrote outside the shared folders is brought to a new folder, which run names.

If the command fails, the lab's logs are saved, $TMPDIR is kept, and SLURMLAB_KEEP=1 leaves the lab running.
If a daemon dies unasked, run fails.`,
		Example: `  slurmlab run -- pytest
  slurmlab run -f lab.yaml --share ~/data -- ./pipeline.sh
  slurmlab run --faults found/faults.txt -- pytest`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a command, as in `slurmlab run -- pytest`")
			}
			return nil
		},
	}
	// Flags after the command's name are the command's.
	cmd.Flags().SetInterspersed(false)
	source := configFlags(cmd)
	shared := cmd.Flags().StringArray("share", nil, "a further `folder` of this machine that jobs may read and write")
	_ = cmd.MarkFlagDirname("share")
	name := runNameFlag(cmd)
	noVenvFlag(cmd)
	wait := cmd.Flags().Duration("wait", time.Minute, "how long to wait for jobs at the end; 0 cancels them. With --name, no job is cancelled and the default is 0")
	under := faultsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *wait < 0 {
			return fmt.Errorf("--wait %s is negative", *wait)
		}
		if err := under.read(); err != nil {
			say("slurmlab: %v", err)
			return exitCode(hostrun.LabFailed)
		}
		start := func() (*hostrun.Login, error) { return startLogin(cmd, source, under, *shared, args[0]) }
		if cmd.Flags().Changed("name") {
			start = func() (*hostrun.Login, error) { return attachLogin(cmd, *name, args[0]) }
			if !cmd.Flags().Changed("wait") {
				*wait = 0
			}
		}
		code, err := runOnce(cmd.Context(), start, under, hostrun.Command{
			Argv: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Notes: os.Stderr, Wait: *wait, Foreground: true,
		})
		if err != nil {
			say("slurmlab: %v", err)
		}
		return exitCode(code)
	}
	return cmd
}

// runNameFlag is --name for run, where it has no default.
func runNameFlag(cmd *cobra.Command) *string {
	name := nameFlag(cmd)
	flag := cmd.Flags().Lookup("name")
	flag.DefValue, flag.Usage = "", "use this lab, which is up and stays, in place of a new one"
	return name
}

// runOnce returns the exit code to end with, also beside an error.
func runOnce(ctx context.Context, start func() (*hostrun.Login, error), under *givenFaults, command hostrun.Command) (code int, err error) {
	if code, err := hostrun.FindCommand(command.Argv[0]); err != nil {
		return code, err
	}
	login, err := start()
	if err != nil {
		return hostrun.LabFailed, err
	}
	// A signal ends ctx, but the explanation must still be given.
	defer shutdown.Hold()()
	code, err = hostrun.Run(ctx, login, command, under.around(login))
	return code, errors.Join(err, login.Close())
}

func startLogin(cmd *cobra.Command, source *configSource, under *givenFaults, shared []string, program string) (*hostrun.Login, error) {
	cfg, err := source.load()
	if err == nil {
		cfg, err = inject.Prepare(cfg, under.file.Faults)
	}
	if err != nil {
		return nil, err
	}
	cfg.Progress = nil // Standard error is the command's.
	if cfg.HostFolders, err = homepath.ExpandAll(shared); err != nil {
		return nil, err
	}
	return hostrun.Start(cmd.Context(), cfg, ".", pythonEnvironments(cmd, program))
}

func attachLogin(cmd *cobra.Command, name, program string) (*hostrun.Login, error) {
	for _, flag := range []string{"file", "slurm", "share"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s describes a new lab, and --name uses one that is up: give it to `slurmlab up%s`", flag, nameOption(name))
		}
	}
	c, err := attach(cmd.Context(), name)
	if err != nil {
		return nil, err
	}
	settle(cmd.Context(), c)
	return hostrun.Attach(cmd.Context(), c, pythonEnvironments(cmd, program))
}

func noVenvFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("no-venv", false, "do not bring this machine's Python environments into the lab")
}

// pythonEnvironments is for a command that has noVenvFlag.
func pythonEnvironments(cmd *cobra.Command, program ...string) []*venv.Env {
	if none, _ := cmd.Flags().GetBool("no-venv"); none {
		return nil
	}
	return venv.Find(cmd.Context(), program...)
}
