package lab

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// fillOutputPaths sets Stdout and Stderr of the jobs that run a batch script.
func fillOutputPaths(ctx context.Context, run runFunc, version Version, jobs []JobInfo) error {
	var sluids map[string]string
	for i := range jobs {
		r := &fieldReader{Fields: jobs[i].Fields}
		if r.number("BatchFlag") == 0 || r.number("HetJobOffset") > 0 {
			continue
		}
		job := decodeBatchJob(r)
		job.Release = slurm.Release(100*version.Major + version.Minor)
		stdout := r.Get("StdOut")
		stderr := cmp.Or(r.optional("StdErr"), stdout)
		if job.NeedsSLUID(stdout + " " + stderr) {
			if sluids == nil {
				var err error
				if sluids, err = readSLUIDs(ctx, run); err != nil {
					return err
				}
			}
			job.SLUID = sluids[job.ID]
		}
		jobs[i].Stdout, jobs[i].Stderr = job.OutputPath(stdout), job.OutputPath(stderr)
	}
	return nil
}

func decodeBatchJob(r *fieldReader) slurm.BatchJob {
	job := slurm.BatchJob{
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
		job.TaskID = slurm.NoTask
	case isTaskRange(job.TaskID):
		job.TaskID = ""
	}
	return job
}

// readSLUIDs gives each job's unique ID by its number. It is no column of jobColumns, because older versions lack it.
func readSLUIDs(ctx context.Context, run runFunc) (map[string]string, error) {
	rows, err := readQueue(ctx, run, []string{"JobID", "Sluid"})
	sluids := map[string]string{}
	for _, row := range rows {
		sluids[row[0].Value] = row[1].Value
	}
	return sluids, err
}

// Output returns what a batch job has written to its output file, which also has its errors unless --error was given.
// The components of a heterogeneous job share one.
func (j *Job) Output(ctx context.Context) (string, error) {
	info, err := j.Info(ctx)
	if err == nil && info.Stdout == "" && strings.Contains(info.ID, "+") {
		info, err = j.cluster.Job(wholeJob(info.ID)).Info(ctx)
	}
	if err != nil {
		return "", err
	}
	if info.Stdout == "" {
		return "", fmt.Errorf("job %s is not a batch job, and has no output file", j.ID)
	}
	root := j.cluster.As("root")
	data, err := root.Login().ReadFile(ctx, info.Stdout)
	if node := info.Fields.Get("BatchHost"); err != nil && len(info.Nodes) > 0 {
		// The file may lie outside the shared folders.
		if local, nodeErr := root.Container(node).ReadFile(ctx, info.Stdout); nodeErr == nil {
			return string(local), nil
		}
	}
	return string(data), err
}
