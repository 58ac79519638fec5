package lab

import (
	"context"
	"fmt"
	"regexp"
	"strings"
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

// readRecords returns the accounting records of all users' jobs, or of those with the given IDs.
// sacct lists a job that was never eligible to run, such as a held one, only when asked for it by ID.
func readRecords(ctx context.Context, run runFunc, ids ...string) ([]Record, error) {
	filter, err := jobFilter(ids)
	if err != nil {
		return nil, err
	}
	if filter == nil {
		// Without IDs sacct looks from midnight to now, which also leaves out jobs that may only begin later.
		filter = []string{"--starttime=1970-01-02", "--endtime=2100-01-01"}
	}
	delimiter := slurm.NewDelimiter()
	out, err := run(ctx, append([]string{
		"env", uncutTaskRanges, "sacct", "--allusers", "--duplicates", "--format=ALL",
		"--parsable", "--delimiter=" + delimiter,
	}, filter...)...)
	if err != nil {
		return nil, fmt.Errorf("list accounting records: %w", err)
	}
	rows, err := slurm.ParseTable(string(out), delimiter, nil)
	if err != nil {
		return nil, fmt.Errorf("read sacct's output: %w", err)
	}
	return decodeRows("sacct", rows, decodeRecord)
}

// loneTask is how sacct, unlike squeue, writes the one task of an array that has not started.
var loneTask = regexp.MustCompile(`_\[(\d+)\]$`)

func decodeRecord(r *fieldReader) Record {
	state, _, _ := strings.Cut(r.Get("State"), " ") // "CANCELLED by 0"
	record := Record{
		Name:      r.Get("JobName"),
		User:      r.Get("User"),
		Account:   r.Get("Account"),
		Partition: r.Get("Partition"),
		QOS:       r.Get("QOS"),
		State:     JobState(state),
		Nodes:     r.hosts("NodeList"),
		Submit:    r.time("Submit"),
		Start:     r.time("Start"),
		End:       r.time("End"),
		Elapsed:   r.duration("Elapsed"),
		Fields:    r.Fields,
	}
	record.JobID, record.Step, _ = strings.Cut(r.Get("JobID"), ".")
	record.JobID = loneTask.ReplaceAllString(record.JobID, "_$1")
	record.ExitCode, record.Signal = r.exit("ExitCode")
	return record
}
