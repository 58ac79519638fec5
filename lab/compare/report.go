package compare

import (
	"slices"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/judge"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
)

// A Report is the result of a comparison. [Report.Same] is its answer.
type Report struct {
	OldSlurm, NewSlurm lab.Version
	// Rows has every given request, in order. With none given, it has the comparison's own.
	Rows []Row
	// Aimed has the comparison's own requests, if Rows has given ones.
	Aimed []Row
	// Changes has every difference between the labs' settings, files and accounts, by key.
	Changes []Change
	// LuaErrors has the first of each lab.
	LuaErrors []string
	// Warnings say where the rows may mislead: a lab enforces none of its limits, a script failed, or no row shows a change.
	Warnings []string
}

// Same reports whether the labs treated every request alike, no Lua script failed, and each change was tried and made no difference.
func (r Report) Same() bool {
	return len(r.LuaErrors) == 0 && !slices.ContainsFunc(slices.Concat(r.Rows, r.Aimed), Row.differs) &&
		!slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Verdict != NoDifference })
}

// A Row is a request, and what each lab made of it.
type Row struct {
	Request Request `json:"request"`
	Old     Outcome `json:"old"`
	New     Outcome `json:"new"`
	// Fields are those of Outcome.Other, one by one.
	Fields []Field `json:"fields,omitempty"`
	// Alike are the users for whom one of the comparison's own requests also stands. They have the same groups and associations.
	Alike []string `json:"alike,omitempty"`
}

func (r Row) differs() bool { return r.Old != r.New }

// A Field is something that Slurm records of a job, and that differs between the labs.
type Field struct {
	// Name is scontrol's, or Array, or Script, or $NAME for a variable of the job's environment.
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// A Change is one value in which the labs differ.
type Change struct {
	// Key is its place in lab.yaml, such as "partitions.gpu.MaxTime" or "accounts.qos.long.Priority".
	Key string `json:"key"`
	// Old or New is empty if that lab does not set it.
	Old     string  `json:"old"`
	New     string  `json:"new"`
	Verdict Verdict `json:"verdict"`
	// Why says what kept it from being tried.
	Why string `json:"why,omitempty"`
	// By is a row that shows it.
	By *Row `json:"by,omitempty"`
}

// A Verdict is what a comparison found of a change.
type Verdict string

// The verdicts.
const (
	// Shown is a change for which a request fares differently.
	Shown Verdict = judge.Shown
	// NoDifference is one that was tried wherever it applies.
	NoDifference Verdict = judge.NoDifference
	// NotTried is any other. It may well matter.
	NotTried Verdict = judge.NotTried
)

// A State is what became of a request.
type State string

// The states. In all but Refused, sbatch accepted the job.
const (
	Refused State = outcome.Refused
	// Waits is a job that is pending although the cluster is idle.
	Waits State = outcome.Waits
	// Starts is a job that got its nodes, or an array of which some tasks did.
	Starts State = outcome.Starts
	// Ends is a job that Slurm ended before it started, as for its deadline.
	Ends State = outcome.Ends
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
	// Other has all else that Slurm records of the job, as far as it differs in the other lab, such as "Nice=10  Priority=990".
	// It is empty where the states differ.
	Other string `json:"other,omitempty"`
}

// Differences are the rows whose outcomes differ. There may be none although the labs are not [Report.Same].
func (r Report) Differences() []Row {
	return slices.DeleteFunc(append([]Row{}, r.Rows...), func(row Row) bool { return !row.differs() })
}

// RefusedByBoth are the rows that neither lab accepted. Such a request says little of a change.
func (r Report) RefusedByBoth() []Row {
	return slices.DeleteFunc(append([]Row{}, r.Rows...), func(row Row) bool { return row.Old.State != Refused || row.New.State != Refused })
}
