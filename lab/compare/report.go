package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/probe"
)

// A Report is the result of a comparison.
type Report struct {
	OldSlurm, NewSlurm lab.Version
	// Rows has every request, in the order in which they were put.
	Rows []Row
	// Warnings say where the result may mislead, as when a lab enforces none of its limits.
	Warnings []string
}

// A Row is a request, and what each lab made of it.
type Row struct {
	Request Request `json:"request"`
	Old     Outcome `json:"old"`
	New     Outcome `json:"new"`
}

// A State is what became of a request.
type State string

// The states. In all but Refused, sbatch accepted the job.
const (
	Refused State = probe.Refused
	// Waits is a job that is pending although the cluster is idle.
	Waits State = probe.Waits
	// Starts is a job that got its nodes, or an array of which some tasks did.
	Starts State = probe.Starts
	// Ends is a job that Slurm ended before it started, as for its deadline.
	Ends State = probe.Ends
)

// An Outcome is what one lab made of a request. Values are as squeue prints them.
// Where the components of a heterogeneous job differ, " : " joins their values.
type Outcome struct {
	State State `json:"state"`
	// Message is what sbatch told the user, also of a job that it accepted.
	Message string `json:"message,omitempty"`

	Partition string `json:"partition,omitempty"`
	Account   string `json:"account,omitempty"`
	QOS       string `json:"qos,omitempty"`
	TimeLimit string `json:"time_limit,omitempty"`
	// Resources are those that the job got, or asks for while it waits, such as "billing=2,cpu=2,mem=2G,node=1".
	Resources string `json:"resources,omitempty"`
	// Reason says why the job, or the rest of an array, does not start.
	Reason string `json:"reason,omitempty"`
	// Tasks is how many tasks of an array start at once.
	Tasks int `json:"tasks,omitempty"`
}

// Differences are the rows whose outcomes differ.
func (r Report) Differences() []Row {
	return slices.DeleteFunc(append([]Row{}, r.Rows...), func(row Row) bool { return row.Old == row.New })
}

// String has a paragraph for each difference, and is empty if there is none.
func (r Report) String() string {
	var paragraphs []string
	for _, row := range r.Differences() {
		paragraphs = append(paragraphs, row.String()+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

// String gives the request, and a line for each lab with what differs.
func (r Row) String() string {
	head := r.Request.String()
	if r.Request.Line > 0 {
		head = fmt.Sprintf("line %d: %s", r.Request.Line, head)
	}
	return head + "\n  old: " + r.Old.against(r.New) + "\n  new: " + r.New.against(r.Old)
}

func (o Outcome) against(other Outcome) string {
	// What one job asks for is not to be compared with what the other got.
	if o.State != other.State && other.State != Refused {
		o.Resources = ""
	}
	text, theirs := string(o.State), other.fields()
	for i, field := range o.fields() {
		if field != theirs[i] && (field.value != "" || o.State == other.State) {
			text += "  " + field.name + "=" + cmp.Or(field.value, "none")
		}
	}
	return text
}

type field struct{ name, value string }

func (o Outcome) fields() []field {
	var tasks, message string
	if o.Tasks > 0 {
		tasks = strconv.Itoa(o.Tasks)
	}
	if o.Message != "" {
		message = strconv.Quote(o.Message)
	}
	return []field{
		{"tasks", tasks}, {"reason", o.Reason}, {"partition", o.Partition}, {"account", o.Account}, {"qos", o.QOS},
		{"time_limit", o.TimeLimit}, {"resources", o.Resources}, {"message", message},
	}
}
