package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/tools/hold"
)

// holdCommand is what the pytest plugin runs. The two come in one wheel, so its requests may change freely.
func holdCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hold PYTHON OWN-FOLDER SHARED-FOLDER...", Hidden: true, Args: cobra.MinimumNArgs(3)}
	noVenvFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return hold.Serve(cmd.Context(), hold.Machine{Own: args[1], Folders: args[2:], Pythons: pythonEnvironments(cmd, args[0])}, os.Stdin, os.Stdout)
	}
	return cmd
}
