// Package outcome reads what Slurm records of a job, and tells two outcomes apart. It is pure.
package outcome

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The states of an outcome.
const (
	Refused = "refused"
	Waits   = "waits"
	Starts  = "starts"
	Ends    = "ends"
)

// An Outcome is what one lab made of a request. The public one describes its first fields.
type Outcome struct {
	State, Message                                        string
	Partition, Account, QOS, TimeLimit, Resources, Reason string
	Tasks                                                 int
	// Rest is all else that Slurm records, by scontrol's names.
	Rest map[string]string

	submitted time.Time
}

// A Job is what a lab has to say of a request that it accepted.
type Job struct {
	// Said is sbatch's text, and Shown is that of "scontrol show job".
	Said, Shown string
	// Reason is squeue's, where scontrol may have put _ for a space.
	Reason string
	// Script and Environment are as the controller stores them.
	Script, Environment string
	// InOrder is set if a job's priority only counts the jobs before it, as with priority/basic.
	InOrder bool
}

// NoSuchUser is the outcome in a lab that lacks the request's user.
var NoSuchUser = Outcome{State: Refused, Message: "the lab has no such user"}

// Refusal is the outcome of an sbatch that failed.
func Refusal(said string) Outcome { return Outcome{State: Refused, Message: plainMessage(said)} }

var (
	// varying are the fields that differ from run to run. Every other one is compared.
	varying = strings.Fields(`JobId ArrayJobId HetJobId HetJobIdSet SLUID AllocNode:Sid
		SubmitTime AccrueTime StartTime EndTime RunTime LastSchedEval Scheduler SchedNodeList BatchHost ResvPorts`)
	// told are those that an Outcome has in fields of its own.
	told = strings.Fields("JobState Reason Partition Account QOS TimeLimit TRES AllocTRES Features Licenses ArrayTaskId")
)

func (r record) waits() bool { return r["JobState"] == "PENDING" }

func (r record) starts() bool {
	return slices.Contains([]string{"CONFIGURING", "RUNNING", "COMPLETING", "COMPLETED"}, r["JobState"])
}

func (r record) number(key string) int {
	n, _ := strconv.Atoi(r[key]) // A list of tasks is 0.
	return n
}

// Read gives the outcome of an accepted job.
func Read(job Job) (Outcome, error) {
	all := parseRecords(job.Shown)
	if len(all) == 0 || all[0]["JobState"] == "" {
		return Outcome{}, fmt.Errorf("scontrol shows no job, but %.200q", job.Shown)
	}
	slices.SortStableFunc(all, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.number("HetJobOffset"), b.number("HetJobOffset")), cmp.Compare(a.number("ArrayTaskId"), b.number("ArrayTaskId")))
	})
	// An array is described by its first task that starts, and a heterogeneous job by all its components.
	o, shown := Outcome{State: Ends, Message: plainMessage(job.Said), Rest: map[string]string{}}, all[:1]
	if first := slices.IndexFunc(all, record.starts); first >= 0 {
		o.State, shown = Starts, all[first:first+1]
	} else if slices.ContainsFunc(all, record.waits) {
		o.State = Waits
	}
	if all[0]["HetJobId"] != "" {
		shown = all
	}
	var err error
	if o.submitted, err = slurm.ParseTime(all[0]["SubmitTime"]); err != nil {
		return o, errors.New("scontrol shows no SubmitTime that can be read")
	}
	join := func(value func(record) string) string {
		values := make([]string, len(shown))
		for i, r := range shown {
			values[i] = value(r)
		}
		if !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
			return values[0]
		}
		return strings.Join(values, " : ")
	}
	column := func(name string) string { return join(func(r record) string { return r.steady(name, job.InOrder) }) }
	o.Partition, o.Account, o.QOS = column("Partition"), column("Account"), column("QOS")
	o.TimeLimit, o.Resources = join(record.timeLimit), join(record.resources)
	for _, r := range shown {
		for name := range r {
			if !slices.Contains(varying, name) && !slices.Contains(told, name) {
				o.Rest[name] = column(name)
			}
		}
	}
	// Older Slurm repeats StdOut where a newer one prints nothing.
	if stderr := o.Rest["StdErr"]; stderr != "" && stderr == o.Rest["StdOut"] {
		o.Rest["StdErr"] = ""
	}
	o.count(all, job.Reason)
	o.addFiles(job)
	return o, nil
}

// count goes through all tasks and components.
func (o *Outcome) count(all []record, reason string) {
	var tasks []int
	for _, r := range all {
		some, _ := slurm.ExpandTasks(r["ArrayTaskId"]) // A job that is no array has none.
		switch tasks = append(tasks, some...); {
		case !r.starts():
			o.Reason = cmp.Or(o.Reason, userID.ReplaceAllString(cmp.Or(reason, r["Reason"]), "${1}N"))
		case some != nil:
			o.Tasks++
		}
	}
	if tasks != nil {
		o.Rest["Array"] = fmt.Sprintf("%d tasks from %d to %d", len(tasks), slices.Min(tasks), slices.Max(tasks))
	}
}

var variable = regexp.MustCompile(`(?s)^([^=]+)=(.*)`)

func (o *Outcome) addFiles(job Job) {
	o.Rest["Script"] = strings.TrimRight(job.Script, "\x00")
	// Four bytes count the variables.
	for entry := range strings.SplitSeq(job.Environment[min(4, len(job.Environment)):], "\x00") {
		if parts := variable.FindStringSubmatch(entry); parts != nil {
			o.Rest["$"+parts[1]] = cmp.Or(parts[2], `""`)
		}
	}
}

// steady is a field's value, less what depends on the lab and on earlier requests.
func (r record) steady(name string, inOrder bool) string {
	value := r[name]
	switch name {
	case "UserId", "GroupId":
		value, _, _ = strings.Cut(value, "(")
	case "Priority":
		if inOrder && r.number(name) > 1e9 {
			return "in order of submission"
		}
	case "ReqTRES":
		if r["AllocTRES"] == "" || r["AllocTRES"] == value {
			return ""
		}
		return strings.Join(slices.Sorted(strings.SplitSeq(value, ",")), ",")
	case "EligibleTime":
		eligible, _ := slurm.ParseTime(value)
		if submitted, _ := slurm.ParseTime(r["SubmitTime"]); eligible.Sub(submitted) < slack {
			return ""
		}
	}
	for _, key := range []string{"JobId", "ArrayJobId", "HetJobId"} {
		if r[key] != "" {
			value = strings.ReplaceAll(value, r[key], "JOBID")
		}
	}
	return value
}

var leadingZeros = regexp.MustCompile(`^(00:)?0?(\d+:)`)

// timeLimit is as squeue prints it.
func (r record) timeLimit() string {
	// Backfill gives a year to a job with no limit, and which scheduler comes first is chance.
	if r["TimeLimit"] == "365-00:00:00" {
		return "UNLIMITED"
	}
	return leadingZeros.ReplaceAllString(r["TimeLimit"], "$2")
}

// resources are sorted, since each lab numbers them in its own order.
func (r record) resources() string {
	tres := cmp.Or(r["AllocTRES"], r["ReqTRES"], r["TRES"])
	all := strings.Split(tres, ",")
	// Only a generic resource that accounting tracks is among those.
	for key, scope := range map[string]string{"TresPerJob": "", "TresPerNode": "/node"} {
		for item := range strings.SplitSeq(r[key], ",") {
			gres := strings.TrimPrefix(strings.TrimPrefix(item, "gres/"), "gres:")
			if name, _, _ := strings.Cut(gres, ":"); gres != "" && !strings.Contains(tres, "gres/"+name+"=") {
				all = append(all, "gres"+scope+"="+gres)
			}
		}
	}
	slices.Sort(all)
	for _, item := range []string{"feature=" + r["Features"], "licenses=" + r["Licenses"]} {
		if !strings.HasSuffix(item, "=") {
			all = append(all, item)
		}
	}
	return strings.Trim(strings.Join(all, ","), ",")
}

var (
	// A user's number depends on the order of the lab's users.
	userID    = regexp.MustCompile(`^(uid[ _])\d+`)
	preambles = regexp.MustCompile(`^(sbatch: )?(error: )?(Batch job submission failed: )?`)
	// sbatch could not read the line.
	badOption = regexp.MustCompile(`(?m)^(unrecognized option|invalid option|option .* (is ambiguous|requires an argument|doesn't allow an argument)|[Ii]nvalid --|Invalid numeric value|Invalid node count|.* is not a valid node count|.* are mutually exclusive)`)
)

// plainMessage is what sbatch said, less its preambles and its notes of a retry.
func plainMessage(said string) string {
	var lines []string
	for line := range strings.Lines(said) {
		if line = strings.TrimSpace(preambles.ReplaceAllString(line, "")); line != "" && !strings.HasSuffix(line, "retrying") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// Unreadable reports whether sbatch refused the words of the request, and so never asked the controller.
func (o Outcome) Unreadable() bool { return o.State == Refused && badOption.MatchString(o.Message) }
