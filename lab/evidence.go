package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/evidence"
	"github.com/slurmlab/slurmlab/lab/internal/report"
)

// SaveEvidence writes to a folder what is needed to understand a failure: every daemon's log, the configuration,
// the journal, the queue, the nodes, the accounting records, and report.html with a timeline of it all.
// It makes the folder if it is missing. Keys, tokens, passwords and core dumps are left out.
// It replaces earlier evidence, and writes nothing if a file of yours, or one that you changed, is in the way.
//
// It takes what it can get in 12 seconds, also from a lab that is dead, paused or stopped, and the report names
// what it could not get. It fails only if the lab is gone or the folder cannot be written.
func (c *Cluster) SaveEvidence(ctx context.Context, folder string) error {
	source := evidence.Source{
		Plan: c.plan(), Hosts: c.hosts, WhyNotAsk: c.whyNotAsk,
		Jobs: c.jobsForReport, Records: c.recordsForReport, Nodes: c.readNodeStates,
	}
	if err := source.Save(ctx, folder); err != nil {
		return fmt.Errorf("save the evidence: %w", err)
	}
	return nil
}

func (c *core) jobsForReport(ctx context.Context) (runs []evidence.Job, err error) {
	jobs, err := readJobs(ctx, c.query)
	for _, j := range jobs {
		runs = append(runs, evidence.Job{PlainID: j.Fields.Get("JobID"), Final: j.State.Final(), ExitCode: j.ExitCode, Signal: j.Signal, Job: report.Job{
			ID: j.ID, Name: j.Name, User: j.User, State: string(j.State), Note: j.Reason, Nodes: j.Nodes, Submit: j.Submit, Start: j.Start, End: j.End,
		}})
	}
	return runs, err
}

func (c *core) recordsForReport(ctx context.Context) (runs []evidence.Job, err error) {
	records, err := readRecords(ctx, c.query)
	for _, r := range records {
		if r.Step == "" {
			runs = append(runs, evidence.Job{Final: r.State.Final(), ExitCode: r.ExitCode, Signal: r.Signal, Job: report.Job{
				ID: r.JobID, Name: r.Name, User: r.User, State: string(r.State), Nodes: r.Nodes, Submit: r.Submit, Start: r.Start, End: r.End,
			}})
		}
	}
	return runs, err
}
