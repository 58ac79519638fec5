package main

import (
	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

func composeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compose",
		Short: "Write a lab as a Compose project",
		Long:  "Write a lab of static nodes as a Compose project, which runs without slurmlab.",
		Example: `  slurmlab compose -f lab.yaml --out mylab
  cd mylab && docker compose up -d`,
		Args: cobra.NoArgs,
	}
	source, dir := configFlags(cmd), "compose"
	cmd.Flags().Var(pathFlag(&dir), "out", "the `folder` to write")
	_ = cmd.MarkFlagDirname("out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := source.load()
		if err != nil {
			return err
		}
		if err := lab.WriteCompose(cmd.Context(), cfg, dir); err != nil {
			return err
		}
		say("Wrote the Compose project. Next:\n  cd %s && docker compose up -d", shell.Join(dir))
		return nil
	}
	return cmd
}
