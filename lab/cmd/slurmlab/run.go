package main

import (
	"errors"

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
		if cmd.Flags().Changed("name") {
			return runInLab(cmd, *name, args)
		}
		cfg, err := source.load()
		for i := 0; i < len(*shared) && err == nil; i++ {
			(*shared)[i], err = homepath.Expand((*shared)[i])
		}
		if err != nil {
			say("slurmlab: %v", err)
			return exitCode(hostrun.LabFailed)
		}
		// Standard error is the command's.
		cfg.Progress, cfg.HostFolders = nil, *shared
		code, err := hostrun.Run(cmd.Context(), cfg, pythonEnvironments(cmd, args[0]), args)
		if err != nil {
			say("slurmlab: %v", err)
		}
		return exitCode(code)
	}
	return cmd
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

// shimCommand is what the sbatch, srun and so on of `slurmlab run` call.
func shimCommand() *cobra.Command {
	return &cobra.Command{
		Use:                hostrun.ShimCommand + " PLACE COMMAND [ARGUMENT...]",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return hostrun.Shim(cmd.Context(), args[0], args[1:])
		},
	}
}
