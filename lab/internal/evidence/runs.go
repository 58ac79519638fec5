package evidence

import (
	"context"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
)

func (s Source) queuedRuns(ctx context.Context) (runs []Job, err error) {
	jobs, err := s.Jobs(ctx)
	for _, j := range jobs {
		runs = append(runs, Job{Outputs: outputs(j.Stdout, j.Stderr), PlainID: j.Fields.Get("JobID"), Final: j.State.Final(), ExitCode: j.ExitCode, Signal: j.Signal, Job: report.Job{
			ID: j.ID, Name: j.Name, User: j.User, State: string(j.State), Note: j.Reason, Nodes: j.Nodes, Submit: j.Submit, Start: j.Start, End: j.End,
		}})
	}
	return runs, err
}

func (s Source) recordedRuns(ctx context.Context) (runs []Job, err error) {
	records, err := s.Slurm.Records(ctx)
	isBatch := map[string]bool{}
	for _, r := range records {
		isBatch[r.JobID] = isBatch[r.JobID] || r.Step == "batch"
	}
	for _, r := range records {
		if r.Step == "" {
			runs = append(runs, Job{Final: r.State.Final(), ExitCode: r.ExitCode, Signal: r.Signal, Job: report.Job{
				ID: r.JobID, Name: r.Name, User: r.User, State: string(r.State), Nodes: r.Nodes, Submit: r.Submit, Start: r.Start, End: r.End,
			}})
			last := &runs[len(runs)-1]
			if last.SubmitLine = r.Fields.Get("SubmitLine"); isBatch[r.JobID] {
				last.Outputs = outputs(r.Outputs(s.Plan.Version()))
			}
		}
	}
	return runs, err
}

func outputs(stdout, stderr string) []string {
	return slices.DeleteFunc(slices.Compact([]string{stdout, stderr}), func(file string) bool { return file == "" || file == "/dev/null" })
}
