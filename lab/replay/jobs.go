package replay

import (
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// Never is the time of what did not happen.
const Never = trace.None

// A Job is one job of the trace in one run. Its times are seconds since the trace's first submission, or [Never].
type Job struct {
	// Lab is the name of its Lab, and Run counts from 1.
	Lab string
	Run int
	// ID is the job's in the trace.
	ID, User string
	// These three are as Slurm had them when the job started, or else as the trace does.
	Account, Partition, QOS string
	// State is Slurm's, such as COMPLETED, TIMEOUT, PREEMPTED or CANCELLED. PENDING is a job that never started, and REFUSED one that Slurm
	// did not take. Only a partial replay has RUNNING, SUSPENDED and NOT_SUBMITTED.
	State string
	// Reason is Slurm's message for a refusal, or why the job was waiting or was ended.
	Reason string
	// Start and End are of its last run.
	Submit, Eligible, Start, End int64
	// CPUs are those that it held, or else asked for.
	CPUs int
	// Requeues counts the runs that preemption ended before the last.
	Requeues int
	// RecordedStart and RecordedEnd are the trace's own.
	RecordedStart, RecordedEnd int64
}

// Jobs gives every job of the trace, for each run of each lab.
func (r *Result) Jobs() iter.Seq[Job] {
	return func(yield func(Job) bool) {
		for _, s := range r.sides {
			for number := 0; number < len(s.runs) && !s.recorded; number++ {
				for i, o := range s.runs[number].Outcomes {
					j := &r.trace.Jobs[i]
					if !yield(Job{
						s.name, number + 1, j.ID, j.User, cmp.Or(o.Account, j.Account), cmp.Or(o.Partition, j.Partition), cmp.Or(o.QOS, j.QOS), o.State, o.Reason,
						j.Submit, j.Eligible, o.Start, o.End, int(cmp.Or(o.CPUs, j.CPUs)), o.Requeues, j.Start, j.End,
					}) {
						return
					}
				}
			}
		}
	}
}

// WriteCSV writes a line for each of [Result.Jobs]. Text that a spreadsheet would take for a formula gets a ' before it.
func (r *Result) WriteCSV(to io.Writer) error {
	out := csv.NewWriter(to)
	// The writer keeps its first error.
	_ = out.Write(strings.Split("lab,run,job,user,account,partition,qos,state,submit,start,end,eligible,cpus,requeues,recorded_start,recorded_end,reason", ","))
	for j := range r.Jobs() {
		_ = out.Write([]string{
			asText(j.Lab), strconv.Itoa(j.Run), j.ID, asText(j.User), asText(j.Account), asText(j.Partition), asText(j.QOS), j.State,
			asTime(j.Submit), asTime(j.Start), asTime(j.End), asTime(j.Eligible), strconv.Itoa(j.CPUs), strconv.Itoa(j.Requeues),
			asTime(j.RecordedStart), asTime(j.RecordedEnd), asText(j.Reason),
		})
	}
	out.Flush()
	return out.Error()
}

func asText(text string) string {
	if rest := strings.TrimLeft(text, " \t\r\n"); rest != "" && strings.Contains("=+-@", rest[:1]) {
		return "'" + text
	}
	return text
}

func asTime(seconds int64) string {
	if seconds == Never {
		return ""
	}
	return strconv.FormatInt(seconds, 10)
}
