package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD.yaml NEW.yaml",
		Short: "Put the same job requests to two labs, and print those that fare differently",
		Long: `Start both labs, put each request to each as its user, and print the requests whose outcomes differ.
Each request is alone on an idle cluster, and no job runs. A summary says who is touched, and lists every
difference between the labs: shown by a request, tried and found to make no difference, or not tried.

A line of the requests file is USER SBATCH-OPTIONS..., and no shell reads it. With no file, the requests are
made from the labs' users and partitions, and the edges of their limits.

The exit code is 0 if no request differs, no change is left untried and no Lua script fails.
Otherwise it is 1, or 2 for trouble.`,
		Example: `  slurmlab compare old.yaml new.yaml
  slurmlab compare old.yaml new.yaml --requests requests.txt --json`,
	}
	var file string
	cmd.Flags().Var(pathFlag(&file), "requests", "the `file` of requests")
	asJSON := cmd.Flags().Bool("json", false, "print the differences as JSON")
	refused := cmd.Flags().Bool("refused", false, "also list the requests that both labs refuse")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return trouble{cmd.Root().FlagErrorFunc()(cmd, err)} })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := namedArguments("OLD.yaml", "NEW.yaml")(cmd, args); err != nil {
			return trouble{err}
		}
		report, err := compareFiles(cmd.Context(), args[0], args[1], file)
		if err == nil {
			err = printComparison(report, *asJSON, *refused)
		}
		switch {
		case err != nil && cmd.Context().Err() != nil:
			return trouble{errors.New("interrupted")}
		case err != nil:
			return trouble{err}
		case !report.Same():
			return exitCode(1)
		}
		return nil
	}
	return cmd
}

func compareFiles(ctx context.Context, oldFile, newFile, requestsFile string) (compare.Report, error) {
	var labs [2]lab.Config
	var requests []compare.Request
	var err error
	for i, file := range []string{oldFile, newFile} {
		if labs[i], err = (&configSource{file: file}).load(); err != nil {
			return compare.Report{}, err
		}
	}
	if requestsFile != "" {
		if requests, err = compare.LoadRequests(requestsFile); err != nil {
			return compare.Report{}, err
		}
	}
	return compare.Labs(ctx, labs[0], labs[1], requests...)
}

type comparison struct {
	OldSlurm      string           `json:"old_slurm"`
	NewSlurm      string           `json:"new_slurm"`
	Same          bool             `json:"same"`
	Requests      int              `json:"requests"`
	RefusedByBoth int              `json:"refused_by_both"`
	Differences   []compare.Row    `json:"differences"`
	Refused       []compare.Row    `json:"refused,omitempty"`
	Changes       []compare.Change `json:"changes"`
	Touched       []compare.Effect `json:"touched"`
	LuaErrors     []string         `json:"lua_errors"`
	Warnings      []string         `json:"warnings"`
}

func printComparison(report compare.Report, asJSON, listRefused bool) (err error) {
	c := comparison{
		OldSlurm: report.OldSlurm.String(), NewSlurm: report.NewSlurm.String(), Same: report.Same(),
		Requests: len(report.Rows), RefusedByBoth: len(report.RefusedByBoth()), Differences: report.Differences(),
		Changes: append([]compare.Change{}, report.Changes...), Touched: append([]compare.Effect{}, report.Touched()...),
		LuaErrors: append([]string{}, report.LuaErrors...), Warnings: append([]string{}, report.Warnings...),
	}
	if listRefused {
		c.Refused = report.RefusedByBoth()
	}
	if asJSON {
		err = printJSON(c)
	} else {
		var parts []string
		for _, row := range c.Refused {
			if row.Old == row.New {
				parts = append(parts, row.String()+"\n")
			}
		}
		if text := cmp.Or(report.String(), report.Summary()); text != "" {
			parts = append(parts, text)
		}
		_, err = fmt.Print(strings.Join(parts, "\n"))
	}
	for _, warning := range c.Warnings {
		say("slurmlab: warning: %s", warning)
	}
	say("requests: %d; different: %d; refused by both labs: %d", c.Requests, len(c.Differences), c.RefusedByBoth)
	return err
}
