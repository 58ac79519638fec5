package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

// variables are those that env prints.
type variables struct {
	Path    string `json:"PATH"`
	Lab     string `json:"SLURMLAB_LAB"`
	Machine string `json:"SLURMLAB_HOST_ADDRESS"`
}

func envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the variables that put a lab's sbatch, srun and the rest on your PATH",
		Long: `Print the variables that make your shell a login node of a running lab.

Jobs see only the folders that "slurmlab up --share" named. From any other, they run in the lab's /shared.`,
		Example: `  slurmlab up --share .
  eval "$(slurmlab env)"
  srun -N2 hostname`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object of names and values")
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		path, err := hostcmd.LastingPath(ctx, c)
		if err != nil {
			return err
		}
		if user := hostcmd.CallerIn(ctx, c.Config()); os.Getuid() != 0 && user != os.Getenv("USER") {
			say("In the lab %s you are %s.", c.Name(), user)
		}
		outerJob := hostcmd.OuterJob(os.Environ())
		machine := hostcmd.MachineAddress(c)
		if *asJSON {
			if len(outerJob) > 0 {
				say("slurmlab: warning: this is a job of another cluster; unset its SLURM_ variables, or srun looks for that job in the lab")
			}
			return printJSON(variables{path, c.Name(), machine})
		}
		text := fmt.Sprintf("export PATH=%s\nexport SLURMLAB_LAB=%s\nexport SLURMLAB_HOST_ADDRESS=%s\n", shell.Join(path), c.Name(), machine)
		if len(outerJob) > 0 {
			text += "unset " + shell.Join(outerJob...) + "\n"
		}
		_, err = fmt.Print(text)
		return err
	})
}
