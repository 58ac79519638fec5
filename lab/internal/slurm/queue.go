package slurm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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

// Jobs returns the jobs that the controller remembers: all of them, or those with the given IDs.
// An array's ID gives all its tasks, a heterogeneous job's all its components, and an unknown ID nothing.
// It leaves the output paths to FillOutputPaths.
func (c *Client) Jobs(ctx context.Context, ids ...string) ([]Job, error) {
	filter, err := jobFilter(ids)
	if err != nil {
		return nil, err
	}
	rows, err := c.readQueue(ctx, jobColumns, filter...)
	if err != nil {
		// squeue fails for an unknown ID only when it is asked about no other.
		if len(ids) > 0 && strings.Contains(err.Error(), "Invalid job id specified") {
			return nil, nil
		}
		return nil, err
	}
	// squeue answers for one component with all of them.
	if len(ids) > 0 {
		rows = slices.DeleteFunc(rows, func(row []Field) bool {
			status := decodeJobStatus(&fieldReader{Fields: row})
			return status.Number != "" && !slices.ContainsFunc(ids, status.IsNamedBy)
		})
	}
	return decodeRows("squeue", rows, decodeJob)
}

// readJobStates returns the status of every job that the controller remembers, with one cheap command.
func (c *Client) readJobStates(ctx context.Context) ([]JobStatus, error) {
	rows, err := c.readQueue(ctx, jobStatusColumns)
	if err != nil {
		return nil, err
	}
	entries, err := decodeRows("squeue", rows, decodeTaskStatuses)
	return slices.Concat(entries...), err
}

// uncutTaskRanges stops squeue and sacct from cutting an array's list of tasks at 64 bytes.
const uncutTaskRanges = "SLURM_BITSTR_LEN=0"

func (c *Client) readQueue(ctx context.Context, columns []string, options ...string) ([][]Field, error) {
	delimiter := NewDelimiter()
	out, err := c.run(ctx, append([]string{
		"env", uncutTaskRanges, "squeue", "--noheader", "--all", "--states=all", "--sort=i",
		"--Format=" + SqueueFormat(columns, delimiter),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("list jobs: %w", err)
	}
	rows, err := ParseTable(string(out), delimiter, columns)
	if err != nil {
		return nil, fmt.Errorf("read squeue's output: %w", err)
	}
	return rows, nil
}

// jobFilter returns the option with which squeue and sacct select the jobs, if there are any.
func jobFilter(ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	for _, id := range ids {
		if err := CheckJobID(id); err != nil {
			return nil, err
		}
	}
	return []string{"--jobs=" + strings.Join(ids, ",")}, nil
}

func decodeJobStatus(r *fieldReader) JobStatus {
	status := JobStatus{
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
func decodeTaskStatuses(r *fieldReader) []JobStatus {
	status := decodeJobStatus(r)
	if status.ArrayID == "" {
		return []JobStatus{status}
	}
	tasks, err := ExpandTasks(r.Get("ArrayTaskID"))
	r.note("ArrayTaskID", err)
	statuses := make([]JobStatus, len(tasks))
	for i, task := range tasks {
		statuses[i] = status
		statuses[i].ID = status.ArrayID + "_" + strconv.Itoa(task)
	}
	return statuses
}

func isTaskRange(tasks string) bool { return strings.ContainsAny(tasks, "-,%") }

func decodeJob(r *fieldReader) Job {
	status := decodeJobStatus(r)
	job := Job{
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

// EndLost requeues a job whose processes are gone if it allows that, and cancels it otherwise.
func (c *Client) EndLost(ctx context.Context, job Job) error {
	end := []string{"scancel"}
	if job.IsBatch() && job.Fields.Get("Requeue") != "0" {
		end = []string{"scontrol", "requeue"}
	}
	// By the ID that names one task of an array, and no other.
	_, err := c.run(ctx, append(end, job.ID)...)
	return err
}

// Submissions prints "ID|SECONDS" for each job that the controller remembers.
func (c *Client) Submissions(ctx context.Context) ([]byte, error) {
	return c.run(ctx, "env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader", "--all", "--states=all", "--format=%F|%V")
}
