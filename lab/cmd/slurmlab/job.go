package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func jobCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "job",
		Short: "Wait for a job, print its output, or list the jobs",
		Example: `  slurmlab job wait 12 COMPLETED
  slurmlab job output 12
  slurmlab job list --json`,
	}, jobWaitCommand(), jobOutputCommand(), jobListCommand())
}

func jobWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait ID STATE",
		Short: "Wait until a job, or every one of its tasks, is in a state",
		Long: `Wait until a job, or every one of its tasks, is in a state.

It fails at once if the job ends in another state or can never start, and says why.`,
		Example: `  slurmlab job wait 12 COMPLETED
  slurmlab job wait 12_3 PENDING --reason Resources`,
		Args:              namedArguments("ID", "STATE"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	reason := cmd.Flags().String("reason", "", "with PENDING, the reason to wait for")
	return waitOnLab(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		switch state, err := verbs.JobState(args[1]); {
		case err != nil:
			return err
		case *reason == "":
			return c.Job(args[0]).WaitState(ctx, state)
		case state != lab.Pending:
			return errors.New("only PENDING takes a reason")
		}
		return c.Job(args[0]).WaitReason(ctx, *reason)
	})
}

func jobOutputCommand() *cobra.Command {
	return onLabAsItIs(&cobra.Command{
		Use:               "output ID",
		Short:             "Print what a batch job has written to its output file",
		Example:           "  slurmlab job output 12",
		Args:              namedArguments("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, c *lab.Cluster, args []string) error {
		output, err := c.Job(args[0]).Output(ctx)
		if err == nil {
			_, err = fmt.Print(output)
		}
		return err
	})
}

// A jobStatus is an entry of `job list --json`.
type jobStatus struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	User      string       `json:"user"`
	Partition string       `json:"partition"`
	State     lab.JobState `json:"state"`
	Reason    string       `json:"reason"`
	Nodes     []string     `json:"nodes"`
	ExitCode  int          `json:"exit_code"`
	Signal    int          `json:"signal"`
	Restarts  int          `json:"restarts"`
}

func jobListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [ID]",
		Short:             "List the jobs that the controller remembers, or one of them",
		Example:           "  slurmlab job list\n  slurmlab job list --json 12",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON list")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, args []string) error {
		jobs, err := findJobs(ctx, c, args)
		if err != nil {
			return err
		}
		statuses, rows := []jobStatus{}, [][]string{{"ID", "USER", "STATE", "EXIT", "REASON", "NAME"}}
		for _, j := range jobs {
			statuses = append(statuses, jobStatus{j.ID, j.Name, j.User, j.Partition, j.State, j.Reason, append([]string{}, j.Nodes...), j.ExitCode, j.Signal, j.Restarts})
			rows = append(rows, []string{j.ID, j.User, string(j.State), fmt.Sprintf("%d:%d", j.ExitCode, j.Signal), j.Reason, fmt.Sprintf("%q", j.Name)})
		}
		if *asJSON {
			return printJSON(statuses)
		}
		return printTable(rows)
	})
}

func findJobs(ctx context.Context, c *lab.Cluster, ids []string) ([]lab.JobInfo, error) {
	if len(ids) == 0 {
		return c.Jobs(ctx)
	}
	job, err := c.Job(ids[0]).Info(ctx)
	return []lab.JobInfo{job}, err
}
