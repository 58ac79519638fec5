package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/tools/transfer"
)

func cpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cp SOURCE TARGET",
		Short: "Copy a file or folder into the lab, or out of it",
		Long: `Copy a file or folder, with its modes and times. One of the two is HOST:PATH, where a relative path starts at /shared.

If TARGET is a folder, the copy goes into it. A SOURCE that ends in /. gives only its contents.
On this machine it replaces only what an earlier cp wrote, and has not changed since.`,
		Example: `  slurmlab cp job.sh login:
  slurmlab cp login:results .
  slurmlab cp --user root plugin.so node1:/usr/local/lib`,
		Args: namedArguments("SOURCE", "TARGET"),
	}
	user := userFlag(cmd)
	var source, target transfer.Place
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		source, target = transfer.ParsePlace(args[0]), transfer.ParsePlace(args[1])
		here := &source
		switch {
		case source.Host == "" && target.Host == "":
			return errors.New("one of SOURCE and TARGET must be in the lab, as in login:/shared")
		case source.Host != "" && target.Host != "":
			return errors.New("one of SOURCE and TARGET must be on this machine; put ./ before a name that has a colon")
		case source.Host != "":
			here = &target
		}
		here.Path, err = homepath.Expand(here.Path)
		return err
	}
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		if source.Host != "" {
			return transfer.FromLab(ctx, c.As(*user).Container(source.Host), source.Path, target.Path, os.Stderr)
		}
		return transfer.ToLab(ctx, source.Path, c.As(*user).Container(target.Host), target.Path)
	})
}
