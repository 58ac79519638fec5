// Package faults names the faults and their moments, and reads and writes the file that lists them.
package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
)

// A Kind is something that a healthy site does now and then. docs/reference/chaos.md describes each.
type Kind string

// The kinds, as a file spells them.
const (
	LostRequest    Kind = "lost-request"
	LostReply      Kind = "lost-reply"
	AccountingDown Kind = "accounting-down"
	AccountingLags Kind = "accounting-lags"
	SlowReply      Kind = "slow-reply"
	Restart        Kind = "restart"
	Forgotten      Kind = "forgotten"
	Preempted      Kind = "preempted"
	NodeLost       Kind = "node-lost"
	LongWait       Kind = "long-wait"
	Failover       Kind = "failover"
)

// Kinds lists them all, those that are quick to try first.
func Kinds() []Kind {
	return []Kind{LostRequest, LostReply, AccountingDown, AccountingLags, SlowReply, Restart, Forgotten, Preempted, NodeLost, LongWait, Failover}
}

// ParseKind takes any letter case.
func ParseKind(word string) (Kind, error) {
	if kind := Kind(strings.ToLower(strings.TrimSpace(word))); slices.Contains(Kinds(), kind) {
		return kind, nil
	}
	return "", fmt.Errorf("%.40q is no kind of fault: choose from %s", word, Join(Kinds(), ", "))
}

// Overlaps reports whether other faults can come while this one lasts. The rest take their turns.
func (k Kind) Overlaps() bool { return k == AccountingLags || k == LongWait }

// FailsItsCall reports whether the fault lasts at least until its call has given up.
func (k Kind) FailsItsCall() bool { return k == LostRequest || k == LostReply || k == AccountingDown }

// A rule says where a kind can strike, and for how long.
type rule struct {
	fits func(Moment) bool
	// where is fits in words.
	where string
	// timed kinds take "for", and last for usual without it.
	timed bool
	usual time.Duration
}

const (
	atController = "a call to the controller, such as squeue 1"
	atJob        = "a job's start or end, such as job 1 start"
)

var rules = map[Kind]rule{
	LostRequest: {Moment.AsksController, atController, true, 0},
	// The allocation that an srun or salloc never hears of would be Slurm's leftover, and not the tool's.
	LostReply:      {func(m Moment) bool { return m.AsksController() && m.Command != "srun" && m.Command != "salloc" }, "a call to the controller other than srun and salloc", true, 0},
	AccountingDown: {Moment.AsksAccounting, "a call of sacct, sacctmgr or sreport", true, 0},
	AccountingLags: {func(m Moment) bool { return m.Submits() || m.Event == Start }, "a submission or a job's start", true, 30 * time.Second},
	SlowReply:      {func(m Moment) bool { return m.Event == "" }, "a call, such as squeue 1", true, 3 * time.Second},
	Restart:        {Moment.AsksController, atController, false, 0},
	Forgotten:      {func(m Moment) bool { return m.Event == End }, "a job's end, such as job 1 end", false, 0},
	Preempted:      {func(m Moment) bool { return m.Event != "" }, atJob, false, 0},
	NodeLost:       {func(m Moment) bool { return m.Event != "" }, atJob, false, 0},
	LongWait:       {Moment.Submits, "a call of sbatch, srun or salloc", true, 10 * time.Second},
	Failover:       {Moment.AsksController, atController, false, 0},
}

// Fits reports whether this kind can strike at a moment.
func (k Kind) Fits(m Moment) bool { return rules[k].fits(m) }

// An Event is a moment in a job's life.
type Event string

// The job is RUNNING at both: Start is just before its script, and End just after.
const (
	Start Event = "start"
	End   Event = "end"
)

// A Call is the Nth call of one of Slurm's commands.
type Call struct {
	Command string
	N       int
}

// A Moment is a call, or else an event of a job.
type Moment struct {
	Call
	// After, if it is set, is the call from which Call is counted.
	After Call
	// Job counts the jobs in the order of their submission, from 1. An array is one.
	Job   int
	Event Event
}

// AsksAccounting reports whether the moment is a call to slurmdbd.
func (m Moment) AsksAccounting() bool {
	return slices.Contains([]string{"sacct", "sacctmgr", "sreport"}, m.Command)
}

// AsksController reports whether the moment is a call to slurmctld.
func (m Moment) AsksController() bool { return m.Event == "" && !m.AsksAccounting() }

// Submits reports whether the moment is a call that makes a job.
func (m Moment) Submits() bool {
	return slices.Contains([]string{"sbatch", "srun", "salloc"}, m.Command)
}

// IsLastOf reports whether the moment is the last of these calls, which are all so far.
func (m Moment) IsLastOf(commands []string) bool {
	awaited, count := m.After.N, 0
	for _, command := range commands {
		if awaited > 0 && command == m.After.Command {
			awaited--
		} else if awaited == 0 && command == m.Command {
			count++
		}
	}
	return m.Event == "" && count == m.N && commands[len(commands)-1] == m.Command
}

func (m Moment) String() string {
	switch {
	case m.Event != "":
		return fmt.Sprintf("job %d %s", m.Job, m.Event)
	case m.After.N > 0:
		return fmt.Sprintf("%s %d after %s %d", m.Command, m.N, m.After.Command, m.After.N)
	}
	return fmt.Sprintf("%s %d", m.Command, m.N)
}

// A Fault is one line of a file.
type Fault struct {
	Kind Kind
	At   Moment
	// For is 0 for the kind's usual length.
	For time.Duration
}

// Length is how long the fault lasts. It is 0 for one that ends with its call, or when its work is done.
func (f Fault) Length() time.Duration { return cmp.Or(f.For, rules[f.Kind].usual) }

// Clashes reports whether two faults cannot be in one run.
func (f Fault) Clashes(other Fault) bool {
	return f.At == other.At && (f.Kind == other.Kind || !f.Kind.Overlaps() && !other.Kind.Overlaps())
}

func (f Fault) String() string {
	text := fmt.Sprintf("%s at %s", f.Kind, f.At)
	if f.For > 0 {
		text += " for " + duration.Format(f.For)
	}
	return text
}

// MarshalText gives JSON the fault's line.
func (f Fault) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// Join lists faults or kinds.
func Join[T Fault | Kind](list []T, separator string) string {
	var texts []string
	for _, each := range list {
		texts = append(texts, fmt.Sprint(each))
	}
	return strings.Join(texts, separator)
}
