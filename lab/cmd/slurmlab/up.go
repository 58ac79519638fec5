package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a lab that stays until `slurmlab down`",
		Long: `Start a lab, and first build its image if that is missing.

A lab that exists already keeps its jobs, files and configuration. Those of its
containers that are stopped, as after a reboot, are started again; those that were
removed are made again; and a command that was interrupted is finished or undone.
A lab of an earlier slurmlab is migrated, and that release can then no longer use it.`,
		Example: `  slurmlab up
  slurmlab up -f lab.yaml
  slurmlab up --share .
  slurmlab up --name old --slurm 22.05`,
		Args: cobra.NoArgs,
	}
	name, source := nameFlag(cmd), configFlags(cmd)
	shared := cmd.Flags().StringArray("share", nil, "a `folder` of this machine that the lab may read and write, at the same path")
	_ = cmd.MarkFlagDirname("share")
	noVenvFlag(cmd)
	onlyNew := cmd.Flags().Bool("new", false, "fail if the lab exists already")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var envs []*venv.Env
		// A lab that shares nothing needs no local engine, and must stay so.
		if len(*shared) > 0 {
			envs = pythonEnvironments(cmd)
		}
		return up(cmd.Context(), *name, source, *shared, envs, *onlyNew)
	}
	return cmd
}

func up(ctx context.Context, name string, source *configSource, shared []string, envs []*venv.Env, onlyNew bool) error {
	cfg, err := source.load()
	if err != nil {
		return err
	}
	if cfg.HostFolders, err = hostrun.FoldersToShare(ctx, shared, os.Stderr); err != nil {
		return err
	}
	venv.Mount(&cfg, envs)
	c, err := lab.Up(ctx, name, hostrun.WithCaller(ctx, cfg))
	if errors.Is(err, lab.ErrExists) {
		if onlyNew {
			return fmt.Errorf("%w; choose another name, or if nobody uses that lab, run `slurmlab down%s`", err, nameOption(name))
		}
		return upAgain(ctx, name, source, cfg)
	}
	if err != nil {
		return hostrun.ExplainSharing(err)
	}
	defer func() { _ = c.Close() }()
	for _, warning := range venv.Check(ctx, c.As(hostcmd.CallerIn(ctx, c.Config())), envs, nil) {
		say("slurmlab: %s", warning)
	}
	if _, err := os.Stat("lab.yaml"); err == nil && source.file == "" {
		say("The lab.yaml in this folder was not read: that takes -f lab.yaml.")
	}
	// Nothing else gives a new lab a limit, and the look takes time.
	if cfg.Accounts != "" || cfg.Database != "" || len(cfg.Partitions) > 0 {
		sayWarnings(ctx, c)
	}
	say("The lab %s is ready, with Slurm %s.", name, c.Version())
	sayWhatNext(name)
	return nil
}

func upAgain(ctx context.Context, name string, source *configSource, cfg lab.Config) error {
	c, err := lab.Attach(ctx, name)
	if errors.Is(err, lab.ErrNoLab) {
		return fmt.Errorf("the lab %s has lost its containers; `slurmlab down%s` removes the rest of it", name, nameOption(name))
	}
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	outdated := checkCurrent(c) != nil
	if outdated {
		say("The lab %s is from an earlier slurmlab, and gets today's scripts.", name)
	}
	started, err := c.Repair(ctx)
	if err != nil {
		return err
	}
	if len(started) > 0 {
		say("The lab %s is up again, with its jobs and files: started %s.", name, slurm.CompressHostList(started))
	} else if outdated {
		say("The lab %s is up to date, with its jobs and files.", name)
	} else {
		say("The lab %s is up already, and was left as it is.", name)
	}
	if err := c.Health(ctx); err != nil {
		return fmt.Errorf("a part of it is down; `slurmlab node start NAME%s` starts it again: %w", nameOption(name), err)
	}
	if missing := hostrun.NotShared(c.Config(), cfg.HostFolders); len(missing) > 0 {
		return fmt.Errorf("the lab does not share %s, and only a new one can: run `slurmlab down%s`, then this command again", shell.Join(missing...), nameOption(name))
	}
	sayWarnings(ctx, c)
	if source.given() {
		changes, err := c.Preview(ctx, hostrun.SharingAs(ctx, c.Config(), cfg))
		if len(changes.Settings) > 0 || errors.Is(err, lab.ErrNotLive) {
			return differs(name, source)
		}
		if err != nil {
			return err
		}
	}
	sayWhatNext(name)
	return nil
}

// differs is an error, so that a script does not go on with another lab than the one that it asked for.
func differs(name string, source *configSource) error {
	advice := "the lab's configuration is not the one given, which was not applied.\n"
	if source.file != "" {
		advice += fmt.Sprintf("To change the running lab:  slurmlab apply%s -f %s\n", nameOption(name), shell.Join(source.file))
	}
	return fmt.Errorf("%sTo start afresh:            slurmlab down%s, then this command again", advice, nameOption(name))
}

func sayWarnings(ctx context.Context, c *lab.Cluster) {
	for _, warning := range warningsOf(ctx, c) {
		say("Warning: %s.", warning)
	}
}

func sayWhatNext(name string) {
	program := "slurmlab"
	if _, err := exec.LookPath(program); err != nil {
		program = shell.Join(os.Args[0])
	}
	say(`Next:
  %[1]s exec%[2]s -- srun hostname
  %[1]s shell%[2]s
  %[1]s down%[2]s`, program, nameOption(name))
}
