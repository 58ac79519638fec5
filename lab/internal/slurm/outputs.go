package slurm

import (
	"cmp"
	"context"
	"strings"
)

// FillOutputPaths sets Stdout and Stderr of the jobs that run a batch script.
func (c *Client) FillOutputPaths(ctx context.Context, version Version, jobs []Job) error {
	var sluids map[string]string
	for i := range jobs {
		r := &fieldReader{Fields: jobs[i].Fields}
		if r.number("BatchFlag") == 0 || r.number("HetJobOffset") > 0 {
			continue
		}
		job := decodeBatchJob(r)
		job.Version = version
		stdout := r.Get("StdOut")
		stderr := cmp.Or(r.optional("StdErr"), stdout)
		if job.needsSLUID(stdout + " " + stderr) {
			if sluids == nil {
				var err error
				if sluids, err = c.readSLUIDs(ctx); err != nil {
					return err
				}
			}
			job.SLUID = sluids[job.ID]
		}
		jobs[i].Stdout, jobs[i].Stderr = job.outputPath(stdout), job.outputPath(stderr)
	}
	return nil
}

func decodeBatchJob(r *fieldReader) BatchJob {
	job := BatchJob{
		ID:       r.Get("JobID"),
		ArrayID:  r.Get("ArrayJobID"),
		TaskID:   r.optional("ArrayTaskID"),
		Name:     r.Get("Name"),
		User:     r.Get("UserName"),
		Host:     r.optional("BatchHost"),
		Restarts: r.Get("RestartCnt"),
		WorkDir:  r.Get("WorkDir"),
	}
	switch {
	case job.TaskID == "":
		job.TaskID = noTask
	case isTaskRange(job.TaskID):
		job.TaskID = ""
	}
	return job
}

// readSLUIDs gives each job's unique ID by its number. It is no column of jobColumns, because older versions lack it.
func (c *Client) readSLUIDs(ctx context.Context) (map[string]string, error) {
	rows, err := c.readQueue(ctx, []string{"JobID", "Sluid"})
	sluids := map[string]string{}
	for _, row := range rows {
		sluids[row[0].Value] = row[1].Value
	}
	return sluids, err
}

// Outputs are a batch job's files by its record, for one that the controller has forgotten.
// Before 24.05 accounting keeps no names, so they are the default.
func (r Record) Outputs(version Version) (stdout, stderr string) {
	array, task, _ := strings.Cut(r.JobID, "_")
	job := BatchJob{
		ID: r.Fields.Get("JobIDRaw"), ArrayID: array, TaskID: cmp.Or(task, noTask), Name: r.Name, User: r.User,
		Restarts: r.Fields.Get("Restarts"), WorkDir: r.Fields.Get("WorkDir"), SLUID: r.Fields.Get("SLUID"), Version: version,
	}
	if len(r.Nodes) > 0 {
		job.Host = r.Nodes[0]
	}
	stdout = cmp.Or(r.Fields.Get("StdOut"), "(null)")
	return job.outputPath(stdout), job.outputPath(cmp.Or(r.Fields.Get("StdErr"), stdout))
}
