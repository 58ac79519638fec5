package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

func imageCommand() *cobra.Command {
	build := &cobra.Command{
		Use:   "build",
		Short: "Build a lab's image ahead of time, and print its name",
		Long:  "Build a lab's image if it is missing, and print its name. Starting a lab does the same by itself.",
		Example: `  slurmlab image build --slurm 24.11
  slurmlab image build -f lab.yaml --refresh
  docker save "$(slurmlab image build)" >image.tar`,
		Args: cobra.NoArgs,
	}
	source := configFlags(build)
	refresh := build.Flags().Bool("refresh", false, "build anew, from the newest packages")
	stock := build.Flags().Bool("stock", false, "build only the part that holds none of your files, which is nothing with debs or image")
	build.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := source.load()
		if err != nil {
			return err
		}
		if *stock {
			if cfg.Debs != "" || cfg.Image != "" {
				say("The image is your own, and has no stock part.")
				return nil
			}
			cfg.Build, cfg.BuildFiles = nil, nil
		}
		build := lab.BuildImage
		if *refresh {
			build = lab.RebuildImage
		}
		built, err := build(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		say("The image holds Slurm %s.", built.Slurm)
		_, err = fmt.Println(built.Name)
		return err
	}
	return group(&cobra.Command{Use: "image", Short: "Build or remove the images that labs run", Example: "  slurmlab image build"}, build, imagePruneCommand())
}

func imagePruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove the images that slurmlab built and no container uses, and print their names",
		Long: `Remove the images that slurmlab built and no container uses, and print their names.
Your own images stay, also those built FROM one of slurmlab's, and so does one that you gave a name of your own.`,
		Example: `  slurmlab image prune --dry-run
  slurmlab image prune`,
		Args: cobra.NoArgs,
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only print slurmlab's images, also those in use")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		e, err := engine.Connect(cmd.Context())
		if err != nil {
			return err
		}
		refs, err := image.Own(cmd.Context(), e)
		errs := []error{err}
		for _, ref := range refs {
			var err error
			if !*dryRun {
				err = e.PruneImage(cmd.Context(), ref)
			}
			switch {
			case err == nil:
				fmt.Println(ref)
			case engine.IsConflict(err):
				say("Left %s: it is in use.", ref)
			case !engine.IsNotFound(err): // It went with an image that was built on it.
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	}
	return cmd
}
