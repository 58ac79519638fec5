package clock

import (
	"context"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A job is one that the controller remembers. The tasks of an array that have yet to start are one.
type job struct {
	id, name, reason string
	state            slurm.JobState
	// hasClient is set for the job of an salloc or srun, whose work may be on login.
	hasClient bool
	// end is when it reaches its time limit, while it runs. Each is zero if there is none.
	eligible, end, deadline time.Time
	// stepEnd is when the first of its steps reaches a limit of its own. It is read only for a job that is at work.
	stepEnd time.Time
}

// JobID is a number also for a task of an array, as the image's clock has it.
var jobColumns = []string{"JobID", "Name", "State", "Reason", "EligibleTime", "EndTime", "Deadline", "TimeLimit", "BatchFlag"}

func (l Lab) squeue(ctx context.Context, which string, columns []string) ([][]slurm.Field, error) {
	delimiter := slurm.NewDelimiter()
	out, err := l.Run(ctx, "squeue", "--noheader", "--all", which, "--Format="+slurm.SqueueFormat(columns, delimiter))
	if err != nil {
		return nil, err
	}
	return slurm.ParseTable(string(out), delimiter, columns)
}

func (l Lab) jobs(ctx context.Context) ([]job, error) {
	rows, err := l.squeue(ctx, "--states=all", jobColumns)
	var jobs []job
	for _, row := range rows {
		r := slurm.Fields(row)
		j := job{
			id: r.Get("JobID"), name: r.Get("Name"), reason: r.Get("Reason"), state: slurm.JobState(r.Get("State")),
			eligible: timeOf(r, "EligibleTime"), deadline: timeOf(r, "Deadline"), hasClient: r.Get("BatchFlag") == "0",
		}
		// Slurm shows an end in a year for a job that has no limit.
		if r.Get("TimeLimit") != "UNLIMITED" {
			j.end = timeOf(r, "EndTime")
		}
		jobs = append(jobs, j)
	}
	return jobs, err
}

func (l Lab) addStepEnds(ctx context.Context, jobs []job) error {
	rows, err := l.squeue(ctx, "--steps", []string{"JobID", "StartTime", "TimeLimit"})
	for _, row := range rows {
		step := slurm.Fields(row)
		limit, _ := slurm.ParseDuration(step.Get("TimeLimit"))
		end := timeOf(step, "StartTime").Add(limit)
		i := slices.IndexFunc(jobs, func(j job) bool { return j.id == step.Get("JobID") })
		if i >= 0 && limit > 0 && (jobs[i].stepEnd.IsZero() || end.Before(jobs[i].stepEnd)) {
			jobs[i].stepEnd = end
		}
	}
	return err
}

// timeOf gives zero for each of Slurm's words for a time that is not set.
func timeOf(r slurm.Fields, key string) time.Time {
	t, _ := slurm.ParseTime(r.Get(key))
	return t
}
