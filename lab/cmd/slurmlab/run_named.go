package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
)

// runNameFlag is --name for run, where it has no default.
func runNameFlag(cmd *cobra.Command) *string {
	name := nameFlag(cmd)
	flag := cmd.Flags().Lookup("name")
	flag.DefValue, flag.Usage = "", "use this lab, which is up and stays, in place of a new one"
	return name
}

// runInLab is `run --name`.
func runInLab(cmd *cobra.Command, name string, argv []string) error {
	code, err := attachAndRun(cmd, name, argv)
	if err != nil {
		say("slurmlab: %v", err)
	}
	return exitCode(code)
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
