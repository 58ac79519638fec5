package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import DIR --out DIR",
		Short: "Turn a site's /etc/slurm into a lab.yaml",
		Long: `Turn a site's /etc/slurm into a lab.yaml that keeps its policy, with a few nodes of each kind, or with all.
Every change is printed with its reason. Put a "sacctmgr dump" file in the folder to keep accounts, and the output of
"sacctmgr show qos -P" and "scontrol show reservation" to keep QOS and reservations. With the output of "getent group" and
"getent passwd", as the files group and passwd, Unix groups keep their members. lab.yaml records every node and user, for compare.`,
		Example: `  slurmlab import /etc/slurm --out mysite
  slurmlab up -f mysite/lab.yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	var out string
	var options site.Options
	cmd.Flags().Var(pathFlag(&out), "out", "the `folder` for lab.yaml and its files")
	cmd.Flags().StringVar(&options.Slurm, "slurm", "", "the lab's Slurm `version`: "+strings.Join(platform.Versions(), ", "))
	cmd.Flags().IntVar(&options.Keep, "keep", site.DefaultKeep, "how many nodes of each kind stay; with --full, how many are always up")
	cmd.Flags().BoolVar(&options.Full, "full", false, "keep every node under its own name: packed, and on demand above what a lab can run")
	cmd.Flags().BoolVar(&options.KeepSecrets, "keep-secrets", false, "copy scripts as they are, passwords included, and the text files that they mention")
	_ = cmd.MarkFlagRequired("out")
	_ = cmd.MarkFlagDirname("out")
	_ = cmd.RegisterFlagCompletionFunc("slurm", cobra.FixedCompletions(platform.Versions(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Keep < 1 || options.Keep > 256 {
			return fmt.Errorf("--keep is from 1 to 256, not %d", options.Keep)
		}
		if !cmd.Flags().Changed("keep") {
			options.Keep = 0
		}
		options.Slurm = cmp.Or(options.Slurm, os.Getenv("SLURMLAB_SLURM"), "testing")
		imported, err := site.Import(args[0], options)
		if err != nil {
			return err
		}
		release := shutdown.Hold()
		if err = cmd.Context().Err(); err == nil {
			err = imported.Write(out)
		}
		release()
		if err != nil {
			return err
		}
		if _, err := fmt.Fprint(cmd.OutOrStdout(), imported.Report()); err != nil {
			return err
		}
		onDemand := ""
		if imported.OnDemand > 0 {
			onDemand = fmt.Sprintf(", and starts %d of them on demand", imported.OnDemand)
		}
		say("The lab has %d of the site's %d nodes%s. The changes are also in %s. Next:\n  %s",
			imported.LabNodes, imported.SiteNodes, onDemand, filepath.Join(out, site.ReportFile),
			shell.Join("slurmlab", "up", "-f", filepath.Join(out, "lab.yaml")))
		return nil
	}
	return cmd
}
