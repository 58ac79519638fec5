package lab

import (
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A JobState is the state of a job or step, as Slurm spells it. Slurm has a few more than are named here.
type JobState string

// The states of a job that has not ended.
const (
	Pending     JobState = "PENDING"
	Configuring JobState = "CONFIGURING"
	Running     JobState = "RUNNING"
	Suspended   JobState = "SUSPENDED"
	Completing  JobState = "COMPLETING"
	Requeued    JobState = "REQUEUED"
)

// The final states.
const (
	Completed   JobState = "COMPLETED"
	Cancelled   JobState = "CANCELLED"
	Failed      JobState = "FAILED"
	Timeout     JobState = "TIMEOUT"
	NodeFail    JobState = "NODE_FAIL"
	OutOfMemory JobState = "OUT_OF_MEMORY"
	Preempted   JobState = "PREEMPTED"
	BootFail    JobState = "BOOT_FAIL"
	Deadline    JobState = "DEADLINE"
)

// JobInfo is what the controller knew about a job at one moment.
type JobInfo struct {
	// ID is "12", or "12_3" for an array's task. Tasks that have yet to start share one entry, as in "12_[4-9]".
	// Each component of a heterogeneous job has an entry: "12+0", "12+1".
	ID string
	// ArrayID is the "12" of "12_3". It is empty outside an array.
	ArrayID string

	Name, User, Account, Partition string

	State JobState
	// Reason says why the job waits or why it failed, such as "Resources". It is empty if there is none.
	Reason string
	Nodes  []string
	// ExitCode is the script's exit code, and Signal the signal that ended it, if one did.
	ExitCode, Signal int
	// Restarts counts the times that the job was requeued.
	Restarts int
	// Submit, Start and End are zero until they have happened. Slurm's forecasts are in Fields.
	Submit, Start, End time.Time
	// Stdout and Stderr are the absolute paths of a batch job's output, and the same unless it asked
	// for two files. Symbols such as %j are filled in as soon as their values are known.
	// Of a heterogeneous job only the first component, which runs the script, has them.
	Stdout, Stderr string
	WorkDir        string
	// Fields has the columns of squeue --Format by their names, such as Comment, TimeLimit and tres-alloc.
	Fields Fields
}

// Final reports whether a job in this state has ended.
func (s JobState) Final() bool { return slurm.JobState(s).Final() }

func jobInfo(j slurm.Job) JobInfo {
	return JobInfo{
		ID: j.ID, ArrayID: j.ArrayID, Name: j.Name, User: j.User, Account: j.Account, Partition: j.Partition,
		State: JobState(j.State), Reason: j.Reason, Nodes: j.Nodes, ExitCode: j.ExitCode, Signal: j.Signal, Restarts: j.Restarts,
		Submit: j.Submit, Start: j.Start, End: j.End, Stdout: j.Stdout, Stderr: j.Stderr, WorkDir: j.WorkDir, Fields: Fields{j.Fields},
	}
}
