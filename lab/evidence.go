package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/evidence"
	"github.com/slurmlab/slurmlab/lab/internal/evidence/report"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// SaveEvidence writes to a folder what is needed to understand a failure: every daemon's log, the configuration,
// the journal, the queue, the nodes, the accounting records, and report.html with a timeline of it all.
// It makes the folder if it is missing. Keys, tokens, passwords and core dumps are left out, and so are
// the names of a site's users.
// It replaces earlier evidence, and writes nothing if a file of yours, or one that you changed, is in the way.
//
// It takes what it can get in 12 seconds, also from a lab that is dead, paused or stopped, and the report names
// what it could not get. It fails only if the lab is gone or the folder cannot be written.
func (c *Cluster) SaveEvidence(ctx context.Context, folder string) error {
	return c.saveEvidence(ctx, folder)
}

// A Failure is what the report of a failed test opens with.
type Failure struct {
	// Test is its name, and Check the line or check that failed.
	Test, Check string
	// Message says what was wrong, and Log what led to it.
	Message, Log string
	// Source is the test's own text. It is not saved: the secrets that it names are taken out of the rest.
	Source string
}

// SaveFailure is [Cluster.SaveEvidence] for a test that failed. Package labtest calls it for you.
func (c *Cluster) SaveFailure(ctx context.Context, folder string, failure Failure) error {
	return c.saveEvidence(ctx, folder, evidence.Failure(failure))
}

func (c *Cluster) saveEvidence(ctx context.Context, folder string, failures ...evidence.Failure) error {
	source := evidence.Source{
		Plan: c.plan(), Hosts: c.hosts, WhyNotAsk: c.whyNotAsk,
		Jobs: c.jobsForReport, Records: c.recordsForReport, Nodes: c.readNodeStates,
	}
	if err := source.Save(ctx, folder, failures...); err != nil {
		return fmt.Errorf("save the evidence: %w", err)
	}
	return nil
}

func (c *core) jobsForReport(ctx context.Context) (runs []evidence.Job, err error) {
	jobs, err := readJobs(ctx, c.query)
	if err == nil {
		version, _ := parseVersion(c.plan().SlurmVersion) // The image's label was checked when the lab was made.
		err = fillOutputPaths(ctx, c.query, version, jobs)
	}
	for _, j := range jobs {
		runs = append(runs, evidence.Job{Outputs: outputs(j.Stdout, j.Stderr), PlainID: j.Fields.Get("JobID"), Final: j.State.Final(), ExitCode: j.ExitCode, Signal: j.Signal, Job: report.Job{
			ID: j.ID, Name: j.Name, User: j.User, State: string(j.State), Note: j.Reason, Nodes: j.Nodes, Submit: j.Submit, Start: j.Start, End: j.End,
		}})
	}
	return runs, err
}

func (c *core) recordsForReport(ctx context.Context) (runs []evidence.Job, err error) {
	records, err := readRecords(ctx, c.query)
	isBatch := map[string]bool{}
	for _, r := range records {
		isBatch[r.JobID] = isBatch[r.JobID] || r.Step == "batch"
	}
	version, _ := parseVersion(c.plan().SlurmVersion)
	for _, r := range records {
		if r.Step == "" {
			runs = append(runs, evidence.Job{Final: r.State.Final(), ExitCode: r.ExitCode, Signal: r.Signal, Job: report.Job{
				ID: r.JobID, Name: r.Name, User: r.User, State: string(r.State), Nodes: r.Nodes, Submit: r.Submit, Start: r.Start, End: r.End,
			}})
			last := &runs[len(runs)-1]
			if last.SubmitLine = r.Fields.Get("SubmitLine"); isBatch[r.JobID] {
				last.Outputs = outputsOfRecord(r, version)
			}
		}
	}
	return runs, err
}

// outputsOfRecord are for a job that the controller has forgotten. Before 24.05 accounting keeps no names, so the default is tried.
func outputsOfRecord(r Record, version Version) []string {
	array, task, _ := strings.Cut(r.JobID, "_")
	job := slurm.BatchJob{
		ID: r.Fields.Get("JobIDRaw"), ArrayID: array, TaskID: cmp.Or(task, slurm.NoTask), Name: r.Name, User: r.User,
		Restarts: r.Fields.Get("Restarts"), WorkDir: r.Fields.Get("WorkDir"), SLUID: r.Fields.Get("SLUID"),
		Release: slurm.Release(100*version.Major + version.Minor),
	}
	if len(r.Nodes) > 0 {
		job.Host = r.Nodes[0]
	}
	stdout := cmp.Or(r.Fields.Get("StdOut"), "(null)")
	return outputs(job.OutputPath(stdout), job.OutputPath(cmp.Or(r.Fields.Get("StdErr"), stdout)))
}

func outputs(stdout, stderr string) []string {
	return slices.DeleteFunc(slices.Compact([]string{stdout, stderr}), func(file string) bool { return file == "" || file == "/dev/null" })
}
