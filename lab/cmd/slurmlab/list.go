package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
)

func listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the labs on the engine",
		Example: `  slurmlab list
  slurmlab list --json | jq -r '.[].name'`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		labs, err := lab.List(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(append([]lab.Summary{}, labs...))
		}
		if len(labs) == 0 {
			say("There is no lab; `slurmlab up` starts one.")
			return nil
		}
		rows := [][]string{{"NAME", "RUNNING", "CREATED", "STAYS UNTIL", "USER"}}
		for _, each := range labs {
			created, until := "-", "down"
			if !each.Created.IsZero() {
				created = each.Created.Format(time.DateTime)
			}
			if each.Owned {
				until = "its process ends"
			}
			rows = append(rows, []string{each.Name, fmt.Sprintf("%d/%d", each.Running, each.Containers), created, until, cmp.Or(each.User, "-")})
		}
		return printTable(rows)
	}
	return cmd
}
