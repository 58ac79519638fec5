package lab

import (
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Record is one row of accounting: a run of a job, or a step of one.
// A job that was requeued has a record for each run.
type Record struct {
	// JobID is "12", "12_3" for an array's task, or "12+1" for a component of a heterogeneous job.
	JobID string
	// Step is "batch", "extern", "0" and so on. It is empty in the record of the job itself.
	Step string
	// Name is the job's or step's name. Slurm's accounting stores a double quote in it as a backquote.
	Name string
	// User, Partition and QOS are empty for a step.
	User, Account, Partition, QOS string

	// State leaves out who cancelled a job; Fields has that.
	State JobState
	// ExitCode is the exit code, and Signal the signal that ended the job or step, if one did.
	ExitCode, Signal int
	Nodes            []string
	// Submit, Start and End are zero until they have happened.
	Submit, Start, End time.Time
	Elapsed            time.Duration
	// Fields has every column that this version's sacct knows, such as AllocTRES and MaxRSS.
	Fields Fields
}

func record(r slurm.Record) Record {
	return Record{
		JobID: r.JobID, Step: r.Step, Name: r.Name, User: r.User, Account: r.Account, Partition: r.Partition, QOS: r.QOS,
		State: JobState(r.State), ExitCode: r.ExitCode, Signal: r.Signal, Nodes: r.Nodes,
		Submit: r.Submit, Start: r.Start, End: r.End, Elapsed: r.Elapsed, Fields: Fields{r.Fields},
	}
}
