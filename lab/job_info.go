package lab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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

// Final reports whether a job in this state has ended.
func (s JobState) Final() bool {
	switch s {
	case Completed, Cancelled, Failed, Timeout, NodeFail, OutOfMemory, Preempted, BootFail, Deadline:
		return true
	}
	return false
}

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

// A jobStatus is the little that a wait needs to know. Each task of an array has its own, pending or not.
type jobStatus struct {
	ID, ArrayID string
	State       JobState
	Reason      string
	Nodes       []string
	// Number is the plain ID that a component of a heterogeneous job also has. It is empty for any other job.
	Number string
}

// isNamedBy reports whether an ID means this job, or the array or heterogeneous job that it is part of.
func (s jobStatus) isNamedBy(id string) bool {
	return id == s.ID || id == s.ArrayID || s.Number != "" && (id == s.Number || id == wholeJob(s.ID))
}

// wholeJob is the "12" of "12_3" or "12+1".
func wholeJob(id string) string {
	if end := strings.IndexAny(id, "_+"); end >= 0 {
		return id[:end]
	}
	return id
}

var jobStatusColumns = []string{"JobID", "ArrayJobID", "ArrayTaskID", "HetJobID", "HetJobOffset", "State", "Reason", "NodeList"}

// jobColumns are ones that every supported version knows.
var jobColumns = slices.Concat(jobStatusColumns, strings.Fields(`
	Name UserName Account Partition exit_code RestartCnt SubmitTime StartTime EndTime
	StdOut StdErr StdIn WorkDir BatchFlag BatchHost
	AccrueTime admin_comment AllocNodes AllocSID AssocID BurstBuffer BurstBufferState Cluster Command Comment
	Container Contiguous Cores CoreSpec cpus-per-task cpus-per-tres Deadline Dependency DerivedEC EligibleTime
	ExcNodes Feature GroupID GroupName HetJobIDSet LastSchedEval Licenses MaxCPUs MaxNodes
	MCSLabel mem-per-tres MinCPUs MinMemory MinTime MinTmpDisk Network Nice NTPerCore NTPerNode NTPerSocket
	NumCPUs NumNodes NumTasks OverSubscribe PendingTime PreemptTime Prefer Priority PriorityLong Profile QOS
	Reboot ReqNodes Requeue Reservation ResizeTime SchedNodes Sockets system_comment Threads
	TimeLeft TimeLimit TimeUsed tres-alloc tres-bind tres-freq tres-per-job tres-per-node tres-per-socket
	tres-per-task UserID WCKey`))

// readJobs returns the jobs that the controller remembers: all of them, or those with the given IDs.
// An array's ID gives all its tasks, a heterogeneous job's all its components, and an unknown ID nothing.
// It leaves the output paths to fillOutputPaths.
func readJobs(ctx context.Context, run runFunc, ids ...string) ([]JobInfo, error) {
	filter, err := jobFilter(ids)
	if err != nil {
		return nil, err
	}
	rows, err := readQueue(ctx, run, jobColumns, filter...)
	if err != nil {
		// squeue fails for an unknown ID only when it is asked about no other.
		if len(ids) > 0 && strings.Contains(err.Error(), "Invalid job id specified") {
			return nil, nil
		}
		return nil, err
	}
	// squeue answers for one component with all of them.
	if len(ids) > 0 {
		rows = slices.DeleteFunc(rows, func(row []slurm.Field) bool {
			status := decodeJobStatus(&fieldReader{Fields: Fields{row}})
			return status.Number != "" && !slices.ContainsFunc(ids, status.isNamedBy)
		})
	}
	return decodeRows("squeue", rows, decodeJob)
}

// readJobStates returns the status of every job that the controller remembers, with one cheap command.
func readJobStates(ctx context.Context, run runFunc) ([]jobStatus, error) {
	rows, err := readQueue(ctx, run, jobStatusColumns)
	if err != nil {
		return nil, err
	}
	entries, err := decodeRows("squeue", rows, decodeTaskStatuses)
	return slices.Concat(entries...), err
}

// uncutTaskRanges stops squeue and sacct from cutting an array's list of tasks at 64 bytes.
const uncutTaskRanges = "SLURM_BITSTR_LEN=0"

func readQueue(ctx context.Context, run runFunc, columns []string, options ...string) ([][]slurm.Field, error) {
	delimiter := slurm.NewDelimiter()
	out, err := run(ctx, append([]string{
		"env", uncutTaskRanges, "squeue", "--noheader", "--all", "--states=all", "--sort=i",
		"--Format=" + slurm.SqueueFormat(columns, delimiter),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("list jobs: %w", err)
	}
	rows, err := slurm.ParseTable(string(out), delimiter, columns)
	if err != nil {
		return nil, fmt.Errorf("read squeue's output: %w", err)
	}
	return rows, nil
}

var jobIDPattern = regexp.MustCompile(`^[1-9]\d{0,8}(_\d{1,9}|\+(0|[1-9]\d{0,2}))?$`)

// jobFilter returns the option with which squeue and sacct select the jobs, if there are any.
func jobFilter(ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	for _, id := range ids {
		if !jobIDPattern.MatchString(id) {
			return nil, fmt.Errorf("%.80q is not a job ID such as 12, 12_3 or 12+1", id)
		}
	}
	return []string{"--jobs=" + strings.Join(ids, ",")}, nil
}

func decodeJobStatus(r *fieldReader) jobStatus {
	status := jobStatus{
		ID:     r.Get("JobID"),
		State:  JobState(r.Get("State")),
		Reason: r.optional("Reason"),
		Nodes:  r.hosts("NodeList"),
	}
	// squeue's own column for this cuts long ranges short.
	if tasks := r.optional("ArrayTaskID"); tasks != "" {
		if isTaskRange(tasks) {
			tasks = "[" + tasks + "]"
		}
		status.ArrayID = r.Get("ArrayJobID")
		status.ID = status.ArrayID + "_" + tasks
	}
	if whole := r.optional("HetJobID"); whole != "" {
		status.Number, status.ID = status.ID, whole+"+"+r.Get("HetJobOffset")
	}
	return status
}

// decodeTaskStatuses gives each task in a pending range a status of its own.
// squeue --array would too, but on 26.05 it loses the last task of a range such as 1-100:3.
func decodeTaskStatuses(r *fieldReader) []jobStatus {
	status := decodeJobStatus(r)
	if status.ArrayID == "" {
		return []jobStatus{status}
	}
	tasks, err := slurm.ExpandTasks(r.Get("ArrayTaskID"))
	r.note("ArrayTaskID", err)
	statuses := make([]jobStatus, len(tasks))
	for i, task := range tasks {
		statuses[i] = status
		statuses[i].ID = status.ArrayID + "_" + strconv.Itoa(task)
	}
	return statuses
}

func isTaskRange(tasks string) bool { return strings.ContainsAny(tasks, "-,%") }

func decodeJob(r *fieldReader) JobInfo {
	status := decodeJobStatus(r)
	job := JobInfo{
		ID:        status.ID,
		ArrayID:   status.ArrayID,
		Name:      r.Get("Name"),
		User:      r.Get("UserName"),
		Account:   r.optional("Account"),
		Partition: r.Get("Partition"),
		State:     status.State,
		Reason:    status.Reason,
		Nodes:     status.Nodes,
		Restarts:  r.number("RestartCnt"),
		Submit:    r.time("SubmitTime"),
		WorkDir:   r.Get("WorkDir"),
		Fields:    r.Fields,
	}
	job.ExitCode, job.Signal = r.exit("exit_code")
	if job.State != Pending {
		job.Start = r.time("StartTime")
	}
	if job.State.Final() || job.State == Completing {
		job.End = r.time("EndTime")
	}
	return job
}
