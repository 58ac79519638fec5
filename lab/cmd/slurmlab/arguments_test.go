package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
)

// dryRun checks a command line, and runs nothing.
func dryRun(args ...string) error {
	root := rootCommand()
	cmd, _, _ := root.Find(args)
	cmd.Args, cmd.PreRunE, cmd.RunE = cobra.ArbitraryArgs, nil, func(*cobra.Command, []string) error { return nil }
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return err })
	root.SetArgs(args)
	return root.Execute()
}

func TestEveryCommandRefusesAnEmptyNameOrList(t *testing.T) {
	var try func(cmd *cobra.Command)
	try = func(cmd *cobra.Command) {
		for _, child := range cmd.Commands() {
			try(child)
		}
		if cmd.Hidden || !cmd.HasParent() {
			return
		}
		path := strings.Fields(cmd.CommandPath())[1:]
		for _, empty := range []string{"", " "} {
			assert.ErrorContains(t, dryRun(append(path, empty)...), "is empty", "%s %q", path, empty)
			cmd.Flags().VisitAll(func(flag *pflag.Flag) {
				if flag.NoOptDefVal == "" && flag.Value.Type() != "func" {
					assert.ErrorContains(t, dryRun(append(path, "--"+flag.Name, empty)...), "--"+flag.Name, "%s %q", path, empty)
				}
			})
		}
	}
	try(rootCommand())
	assert.ErrorContains(t, dryRun("test", "--slurm", "24.11,", "a.txtar"), "is empty")
	assert.ErrorContains(t, dryRun("suite", "slurm", ""), "is empty")
	assert.NoError(t, dryRun("suite", "slurm", "--", "-k", ""))
	assert.NoError(t, dryRun("exec", "-e", "A=", "echo", ""))
	assert.NoError(t, dryRun("run", "--", "echo", ""))
}
