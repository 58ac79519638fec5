// Package report draws what happened in a lab as one page, which needs no other file and runs no script.
package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/url"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// A Lab is all that the page shows. Every string in it is shown as text.
type Lab struct {
	Name, Platform string
	Saved          time.Time
	// Ahead says how far the lab's clock has moved, if it has.
	Ahead    string
	Failures []Failure
	// FailedJobs are shown with their output. OtherFailed counts those that are only in the table.
	FailedJobs  []FailedJob
	OtherFailed int
	// Hosts are those that the lab has now. Jobs and events may name others.
	Hosts    []Host
	Jobs     []Job
	Events   []Event
	Problems []Problem
	// Missing says what could not be collected.
	Missing []string
	// Files are the paths of the files beside the page.
	Files []string
}

// A Failure is a test that failed: at which line or check, why, and what led to it.
type Failure struct{ Test, Check, Message, Log string }

// A FailedJob has no Outputs unless it ran a batch script.
type FailedJob struct {
	Job
	Outputs []Output
}

// An Output is the end of a file that a job wrote.
type Output struct{ File, Text string }

// A Host has a lane of the timeline. In a large lab, nodes that are alike share one.
type Host struct {
	Name, State string
	// Service is true for a host that is not a node.
	Service bool
}

// A Problem is something that was wrong when the page was made.
type Problem struct{ Title, Detail string }

// A Job is one run of a job. Its times are whole seconds, and zero until they have happened.
type Job struct {
	ID, Name, User, State, Note string
	Outcome                     Outcome
	Nodes                       []string
	NodeList                    string
	Submit, Start, End          time.Time
}

// An Outcome chooses a job's colour. The zero value is for a job that has not ended.
type Outcome string

// The outcomes of a job that has ended.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Withdrawn Outcome = "withdrawn"
)

// An Event is a mark on a host's lane.
type Event struct {
	Time       time.Time
	Host, Text string
	Kind       Kind
	// Outage names the state that a Fault begins and any other event ends, if there is one.
	Outage string
	// A Minor event is listed, but has no mark.
	Minor bool
	// Jump is the length of a jump of the clock that ended at Time.
	Jump time.Duration
}

// A Kind chooses an event's mark. The zero value is for a change that is none of the named kinds.
type Kind string

// The kinds of event.
const (
	Fault    Kind = "fault"
	Recovery Kind = "recovery"
	Launch   Kind = "launch"
)

// Beyond these a page is too slow to open, so it keeps the newest, and what went wrong.
const (
	mostJobs   = 2000
	mostEvents = 2000
)

// mostNotes is how many problems, and how many things that are missing, are shown unasked.
const mostNotes = 32

//go:embed report.html
var source string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"clock": clock(time.TimeOnly),
	"link":  func(file string) string { return (&url.URL{Path: "./" + file}).EscapedPath() },
}).Parse(source))

func clock(layout string) func(time.Time) string {
	return func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(layout)
	}
}

// A view is what the template reads. What is named More is closed until the reader opens it.
type view struct {
	Lab
	Timeline               timeline
	JobRows                []jobRow
	EventRows              []eventRow
	OlderJobs, OlderEvents int
	MoreProblems           []Problem
	MoreMissing, MoreFiles []string
}

func splitNotes[T any](notes []T) (shown, more []T) {
	return notes[:min(mostNotes, len(notes))], notes[min(mostNotes, len(notes)):]
}

// Render returns the page.
func Render(lab Lab) ([]byte, error) {
	lab.Events = slices.SortedStableFunc(slices.Values(lab.Events), func(a, b Event) int { return a.Time.Compare(b.Time) })
	jobs := jobRows(slices.SortedStableFunc(slices.Values(lab.Jobs), func(a, b Job) int { return a.Submit.Compare(b.Submit) }))
	events := eventRows(lab.Events, len(histories(lab.Hosts, lab.Events, nil)) > fold.Few)

	v := view{Lab: lab}
	v.JobRows, v.OlderJobs = newest(jobs, mostJobs, func(row jobRow) bool { return row.Outcome == Failed })
	v.EventRows, v.OlderEvents = newest(events, mostEvents, func(row eventRow) bool { return row.Kind == Fault })
	v.Timeline = layOut(lab, v.JobRows)
	v.Files, v.MoreFiles = splitFiles(lab, v.Timeline.Lanes)
	v.Problems, v.MoreProblems = splitNotes(lab.Problems)
	v.Missing, v.MoreMissing = splitNotes(lab.Missing)

	var html bytes.Buffer
	own := template.Must(page.Clone())
	if s, anything := scaleOf(lab, v.JobRows); lab.Ahead != "" || anything && !sameDay(s.from, lab.Saved) {
		own.Funcs(template.FuncMap{"clock": clock("Jan 2 " + time.TimeOnly)})
	}
	err := own.Execute(&html, v)
	return html.Bytes(), err
}
