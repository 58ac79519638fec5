package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
)

// givenFaults is what --faults and its companions ask of run.
type givenFaults struct {
	chaos.Rules
	path string
	file faults.File
}

func faultsFlags(cmd *cobra.Command) *givenFaults {
	given := new(givenFaults)
	cmd.Flags().Var(pathFlag(&given.path), "faults", "run under the faults in this `file`, and fail for harm or for one that never came")
	rulesFlags(cmd, &given.Rules)
	return given
}

// rulesFlags are those that chaos shares with run.
func rulesFlags(cmd *cobra.Command, rules *chaos.Rules) {
	cmd.Flags().StringVar(&rules.Check, "check", "", "a shell `command` whose exit code is the verdict on a run under faults")
	cmd.Flags().DurationVar(&rules.Timeout, "timeout", 0, "when a run under faults counts as hung (default: 2m, and three times the clean run)")
}

func (g *givenFaults) read() (err error) {
	switch {
	case g.Timeout < 0:
		return errors.New("--timeout is negative")
	case g.path != "":
		g.file, err = faults.Read(g.path)
	case g.Rules != chaos.Rules{}:
		return errors.New("--check and --timeout judge a run under faults, so they need --faults")
	}
	return err
}

// around returns what runs a command in place of login.Run.
func (g *givenFaults) around(login *hostrun.Login) func(context.Context, hostrun.Command) (hostrun.Outcome, error) {
	if g.path == "" {
		return login.Run
	}
	return func(ctx context.Context, command hostrun.Command) (hostrun.Outcome, error) {
		return g.Under(ctx, login, command, g.file)
	}
}
