package probe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The states of an outcome.
const (
	Refused = "refused"
	Waits   = "waits"
	Starts  = "starts"
	Ends    = "ends"
)

// An Outcome is the twin of the public one, which describes it.
type Outcome struct {
	State, Message                                        string
	Partition, Account, QOS, TimeLimit, Resources, Reason string
	Tasks                                                 int
}

var columns = strings.Fields("State Reason ArrayTaskID HetJobID MinTime Partition Account QOS TimeLimit tres-alloc tres-per-job tres-per-node Feature Licenses")

// An entry is a row of squeue, with "" for what is not set.
type entry map[string]string

// entries are one job: its only row, or those of its tasks or components.
type entries []entry

func parseEntries(out, delimiter string) (entries, error) {
	rows, err := slurm.ParseTable(out, delimiter, columns)
	all := make(entries, len(rows))
	for i, row := range rows {
		all[i] = entry{}
		for _, field := range row {
			if !slurm.IsUnset(field.Value) {
				all[i][field.Key] = field.Value
			}
		}
	}
	return all, err
}

func (e entry) waits() bool  { return lab.JobState(e["State"]) == lab.Pending }
func (e entry) starts() bool { return !e.waits() && !lab.JobState(e["State"]).Final() }

func (all entries) waits() bool { return slices.ContainsFunc(all, entry.waits) }

// needsBackfill is true of the jobs that the main scheduler passes over, and of those that backfill may shorten.
func (all entries) needsBackfill() bool {
	return all[0]["HetJobID"] != "" || strings.Trim(all[0]["MinTime"], "0:") != "" || all.outcome().Reason == ""
}

func (all entries) outcome() Outcome {
	// An array is described by its first task that starts, and a heterogeneous job by all its components.
	o, shown := Outcome{State: Ends}, all[:1]
	if first := slices.IndexFunc(all, entry.starts); first >= 0 {
		o.State, shown = Starts, all[first:first+1]
	} else if all.waits() {
		o.State = Waits
	}
	if all[0]["HetJobID"] != "" {
		shown = all
	}
	join := func(value func(entry) string) string {
		values := make([]string, len(shown))
		for i, e := range shown {
			values[i] = value(e)
		}
		if !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
			return values[0]
		}
		return strings.Join(values, " : ")
	}
	column := func(name string) string { return join(func(e entry) string { return e[name] }) }
	o.Partition, o.Account, o.QOS = column("Partition"), column("Account"), column("QOS")
	// Backfill gives a year to a job with no limit, and which scheduler comes first is chance.
	o.TimeLimit = join(func(e entry) string { return year.ReplaceAllString(e["TimeLimit"], "UNLIMITED") })
	o.Resources = join(entry.resources)
	for _, e := range all {
		switch {
		case !e.starts():
			o.Reason = cmp.Or(o.Reason, userID.ReplaceAllString(e["Reason"], "${1}N"))
		case e["ArrayTaskID"] != "":
			o.Tasks++
		}
	}
	return o
}

// resources are sorted, since each lab numbers them in its own order.
func (e entry) resources() string {
	all := strings.Split(e["tres-alloc"], ",")
	// Only a generic resource that accounting tracks is among those.
	for column, scope := range map[string]string{"tres-per-job": "", "tres-per-node": "/node"} {
		for item := range strings.SplitSeq(e[column], ",") {
			gres := strings.TrimPrefix(strings.TrimPrefix(item, "gres/"), "gres:")
			if name, _, _ := strings.Cut(gres, ":"); gres != "" && !strings.Contains(e["tres-alloc"], "gres/"+name+"=") {
				all = append(all, "gres"+scope+"="+gres)
			}
		}
	}
	slices.Sort(all)
	for _, column := range []string{"Feature", "Licenses"} {
		if e[column] != "" {
			all = append(all, strings.ToLower(column)+"="+e[column])
		}
	}
	return strings.Trim(strings.Join(all, ","), ",")
}

var (
	// A user's number depends on the order of the lab's users.
	userID    = regexp.MustCompile(`^(uid[ _])\d+`)
	year      = regexp.MustCompile(`^365-00:00:00$`)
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

// unreadable reports whether sbatch refused the words of the request, and so never asked the controller.
func (o Outcome) unreadable() bool { return o.State == Refused && badOption.MatchString(o.Message) }
