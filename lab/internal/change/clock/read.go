package clock

import (
	"context"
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
}

// JobID is a number also for a task of an array, as the image's clock has it.
var jobColumns = []string{"JobID", "Name", "State", "Reason", "EligibleTime", "EndTime", "Deadline", "TimeLimit", "BatchFlag"}

func (l Lab) jobs(ctx context.Context) ([]job, error) {
	delimiter := slurm.NewDelimiter()
	out, err := l.Run(ctx, "squeue", "--noheader", "--all", "--states=all", "--Format="+slurm.SqueueFormat(jobColumns, delimiter))
	if err != nil {
		return nil, err
	}
	rows, err := slurm.ParseTable(string(out), delimiter, jobColumns)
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

// timeOf gives zero for each of Slurm's words for a time that is not set.
func timeOf(r slurm.Fields, key string) time.Time {
	t, _ := slurm.ParseTime(r.Get(key))
	return t
}
