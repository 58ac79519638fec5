package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/tools/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that labs can run here",
		Long: `Check the engine, its cgroups, the image and a node's capabilities, with a remedy
for each fault. If the image is there, a small lab is started and removed again.`,
		Example: `  slurmlab doctor
  slurmlab doctor -f lab.yaml`,
		Args: cobra.NoArgs,
	}
	source := configFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := source.load()
		if err != nil {
			return err
		}
		spec := platform.Image{Slurm: cmp.Or(cfg.Slurm, os.Getenv("SLURMLAB_SLURM")), Prebuilt: cfg.Image, Debs: cfg.Debs, Packages: cfg.Packages, MPI: cfg.MPI, SSH: cfg.SSH, Clock: cfg.Clock, Containers: cfg.Containers}
		spec.Layer = platform.Layer{Commands: cfg.Build, Files: filetree.Tree{}}
		for name, file := range cfg.BuildFiles {
			spec.Layer.Files[name] = filetree.File(file)
		}
		healthy := doctor.Examine(cmd.Context(), spec, func(f doctor.Finding) {
			// A check that was interrupted has found nothing.
			if cmd.Context().Err() == nil {
				printFinding(f)
			}
		})
		if !healthy {
			return cmp.Or[error](cmd.Context().Err(), exitCode(1))
		}
		return nil
	}
	return cmd
}

func printFinding(f doctor.Finding) {
	head := fmt.Sprintf("%-6s%-14s", f.Verdict, f.Subject)
	text := strings.TrimSpace(f.Detail + "\n" + f.Remedy)
	fmt.Println(head + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(head))))
}
