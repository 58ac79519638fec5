package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

func restCommand() *cobra.Command {
	url := &cobra.Command{Use: "url", Short: "Print slurmrestd's URL", Args: cobra.NoArgs}
	token := &cobra.Command{Use: "token", Short: "Print a user's token, which is good for a day, or for ten years with the clock", Args: cobra.NoArgs}
	user := token.Flags().String("user", "", "the user, or root (default: the lab's first user)")
	printLine := func(line string, err error) error {
		if err == nil {
			_, err = fmt.Println(line)
		}
		return err
	}
	return group(&cobra.Command{
		Use:     "rest",
		Short:   `Reach the REST API of a lab that has "rest: true"`,
		Example: `  curl -H "X-SLURM-USER-TOKEN: $(slurmlab rest token)" "$(slurmlab rest url)/openapi/v3"`,
	},
		onLab(url, func(ctx context.Context, c *lab.Cluster, _ []string) error {
			forward := "`slurmlab forward" + nameOption(c.Name()) + " controller:6820`"
			if cfg := c.Config(); cfg.REST && cfg.Isolated {
				return fmt.Errorf("an isolated lab publishes no port: run %s, and use the address that it prints", forward)
			}
			url, err := c.RESTURL(ctx)
			if e, _ := engine.Connect(ctx); err == nil && e.Info.Remote() {
				say("slurmlab: that port is on the engine's machine; %s serves one on this machine", forward)
			}
			return printLine(url, err)
		}),
		onLab(token, func(ctx context.Context, c *lab.Cluster, _ []string) error {
			return printLine(c.As(*user).RESTToken(ctx))
		}),
	)
}
