package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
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

If the command fails, the lab's logs are saved, and SLURMLAB_KEEP=1 leaves the lab running. If a daemon
dies unasked, run fails. At its end it names the jobs that used a folder which is not shared.`,
		Example: `  slurmlab run -- pytest
  slurmlab run -f lab.yaml --share ~/data -- ./pipeline.sh`,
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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var code int
		var err error
		if cmd.Flags().Changed("name") {
			code, err = attachAndRun(cmd, *name, args)
		} else {
			code, err = startAndRun(cmd, source, *shared, args)
		}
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

func startAndRun(cmd *cobra.Command, source *configSource, shared, argv []string) (code int, err error) {
	cfg, err := source.load()
	if err != nil {
		return hostrun.LabFailed, err
	}
	cfg.Progress = nil // Standard error is the command's.
	if cfg.HostFolders, err = homepath.ExpandAll(shared); err != nil {
		return hostrun.LabFailed, err
	}
	return hostrun.Run(cmd.Context(), cfg, pythonEnvironments(cmd, argv[0]), argv)
}

func attachAndRun(cmd *cobra.Command, name string, argv []string) (code int, err error) {
	for _, flag := range []string{"file", "slurm", "share"} {
		if cmd.Flags().Changed(flag) {
			return hostrun.LabFailed, fmt.Errorf("--%s describes a new lab, and --name uses one that is up: give it to `slurmlab up%s`", flag, nameOption(name))
		}
	}
	c, err := attach(cmd.Context(), name)
	if err != nil {
		return hostrun.LabFailed, err
	}
	defer func() { _ = c.Close() }()
	settle(cmd.Context(), c)
	return hostrun.RunIn(cmd.Context(), c, pythonEnvironments(cmd, argv[0]), argv)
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
