package slurm

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A JobState is the state of a job or step, as Slurm spells it. Slurm has a few more than are named here.
type JobState string

// The states of a job that has not ended. It may also be [Completing], as a node may.
const (
	Pending     JobState = "PENDING"
	Configuring JobState = "CONFIGURING"
	Running     JobState = "RUNNING"
	Suspended   JobState = "SUSPENDED"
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

// Final reports whether a job in this state has ended.
func (s JobState) Final() bool {
	switch s {
	case Completed, Cancelled, Failed, Timeout, NodeFail, OutOfMemory, Preempted, BootFail, Deadline:
		return true
	}
	return false
}

// A Job is what the controller knew about one at a moment. lab.Job describes the fields.
type Job struct {
	ID, ArrayID                    string
	Name, User, Account, Partition string
	State                          JobState
	Reason                         string
	Nodes                          []string
	ExitCode, Signal, Restarts     int
	Submit, Start, End             time.Time
	Stdout, Stderr, WorkDir        string
	Fields                         Fields
}

// IsBatch reports whether it runs a script, and not under an srun or salloc.
func (j Job) IsBatch() bool { return j.Fields.Get("BatchFlag") != "0" }

// A JobStatus is the little that a wait needs to know. Each task of an array has its own, pending or not.
type JobStatus struct {
	ID, ArrayID string
	State       JobState
	Reason      string
	Nodes       []string
	// Number is the plain ID that a component of a heterogeneous job also has. It is empty for any other job.
	Number string
}

// IsNamedBy reports whether an ID means this job, or the array or heterogeneous job that it is part of.
func (s JobStatus) IsNamedBy(id string) bool {
	return id == s.ID || id == s.ArrayID || s.Number != "" && (id == s.Number || id == WholeJob(s.ID))
}

// String reads "job 1 is RUNNING on node1".
func (s JobStatus) String() string {
	text := fmt.Sprintf("job %s is %s", s.ID, s.State)
	if s.Reason != "" {
		text += " (" + s.Reason + ")"
	}
	if len(s.Nodes) > 0 {
		text += " on " + CompressHostList(s.Nodes)
	}
	return text
}

// WholeJob is the "12" of "12_3" or "12+1".
func WholeJob(id string) string {
	if end := strings.IndexAny(id, "_+"); end >= 0 {
		return id[:end]
	}
	return id
}

var jobIDPattern = regexp.MustCompile(`^[1-9]\d{0,8}(_\d{1,9}|\+(0|[1-9]\d{0,2}))?$`)

// CheckJobID fails for anything but the ID of a job, a task or a component.
func CheckJobID(id string) error {
	if !jobIDPattern.MatchString(id) {
		return fmt.Errorf("%.80q is not a job ID such as 12, 12_3 or 12+1", id)
	}
	return nil
}
