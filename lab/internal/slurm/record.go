package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Record is one row of accounting. lab.Record describes the fields.
type Record struct {
	JobID, Step, Name             string
	User, Account, Partition, QOS string
	State                         JobState
	ExitCode, Signal              int
	Nodes                         []string
	Submit, Start, End            time.Time
	Elapsed                       time.Duration
	Fields                        Fields
}

// Records returns the accounting records of all users' jobs, or of those with the given IDs.
// sacct lists a job that was never eligible to run, such as a held one, only when asked for it by ID.
func (c *Client) Records(ctx context.Context, ids ...string) ([]Record, error) {
	filter, err := jobFilter(ids)
	if err != nil {
		return nil, err
	}
	if filter == nil {
		// Without IDs sacct looks from midnight to now, which also leaves out jobs that may only begin later.
		filter = []string{"--starttime=1970-01-02", "--endtime=2100-01-01"}
	}
	delimiter := NewDelimiter()
	out, err := c.run(ctx, append([]string{
		"env", uncutTaskRanges, "sacct", "--allusers", "--duplicates", "--format=ALL",
		"--parsable", "--delimiter=" + delimiter,
	}, filter...)...)
	if err != nil {
		return nil, fmt.Errorf("list accounting records: %w", err)
	}
	rows, err := ParseTable(string(out), delimiter, nil)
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

// LatestRecords keeps the last run of each job, and no steps.
func LatestRecords(records []Record) []Record {
	var latest []Record
	seen := map[string]bool{}
	for _, record := range slices.Backward(records) {
		if record.Step == "" && !seen[record.JobID] {
			seen[record.JobID] = true
			latest = append(latest, record)
		}
	}
	slices.Reverse(latest)
	return latest
}
