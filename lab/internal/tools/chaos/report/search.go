// Package report tells what a search for faults has tried and found: as text, as JSON and as a page.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// A Search is all that was done with one command.
type Search struct {
	Command []string
	Seed    uint64
	// Clean is the run with no fault. It is nil if the lab did not get so far.
	Clean    *Run
	Baseline faults.Clean
	Plans    []Plan
	// Runs leaves out those that shrank or confirmed a failure.
	Runs    []Run
	Finding *Finding

	// Trouble is why the search could not be finished.
	Trouble string
	// Again is the command line that brings the finding back.
	Again string
}

// A Plan is the single faults of one kind.
type Plan struct {
	Kind    faults.Kind
	Faults  []faults.Fault
	WhyNone string
}

// A Run is the command once.
type Run struct {
	Faults []faults.Fault `json:"faults,omitempty"`
	// Missed are those of Faults that did nothing to the run.
	Missed   []faults.Fault `json:"missed,omitempty"`
	Failures []string       `json:"failures,omitempty"`
	// Seconds includes making the lab like new.
	Seconds float64     `json:"seconds"`
	Trace   trace.Trace `json:"-"`
	Output  string      `json:"-"`
}

// A Finding is the smallest failing case.
type Finding struct {
	Run
	// Recurred counts the failures among the further runs, which Repeats counts.
	Recurred int `json:"recurred"`
	Repeats  int `json:"repeats"`
}

// Failed reports whether the run counts against the tool.
func (r Run) Failed() bool { return len(r.Failures) > 0 }

// Survived reports whether the tool met every fault, and passed.
func (r Run) Survived() bool { return !r.Failed() && len(r.Missed) == 0 }

// Verdict is one word.
func (r Run) Verdict() string {
	switch {
	case r.Failed():
		return "failed"
	case r.Survived():
		return "survived"
	}
	return "missed"
}

// Note explains a verdict other than "survived".
func (r Run) Note() string {
	if r.Failed() || r.Survived() {
		return strings.Join(r.Failures, "; ")
	}
	return "it never met " + Name(r.Missed)
}

func (r Run) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%-8s  %s (%.1fs): %s", r.Verdict(), Name(r.Faults), r.Seconds, r.Note()), ": ")
}

// LastOutput is for the end of a message.
func (r Run) LastOutput() string {
	return message.Indented(redactor(r).String(message.CutMiddle(message.LastLines(r.Output, 15), 4000)))
}

// Name lists faults on one line.
func Name(list []faults.Fault) string {
	if len(list) == 0 {
		return "no fault"
	}
	return faults.Join(list, ", ")
}

// A Tally counts the runs of one kind of fault alone, or those of combinations.
type Tally struct {
	Kind     string `json:"kind"`
	Survived int    `json:"survived"`
	Failed   int    `json:"failed"`
	Missed   int    `json:"missed"`
	// Untried are the single faults that the search did not come to.
	Untried []faults.Fault `json:"untried"`
	WhyNone string         `json:"why_none,omitempty"`
}

func (t *Tally) add(run Run) {
	switch {
	case run.Failed():
		t.Failed++
	case run.Survived():
		t.Survived++
	default:
		t.Missed++
	}
}

// Tallies has one for each kind, and a last for the combinations.
func (s Search) Tallies() (tallies []Tally) {
	for _, plan := range s.Plans {
		tally := Tally{Kind: string(plan.Kind), Untried: []faults.Fault{}, WhyNone: plan.WhyNone}
		for _, f := range plan.Faults {
			if i := slices.IndexFunc(s.Runs, func(r Run) bool { return len(r.Faults) == 1 && r.Faults[0] == f }); i >= 0 {
				tally.add(s.Runs[i])
			} else {
				tally.Untried = append(tally.Untried, f)
			}
		}
		tallies = append(tallies, tally)
	}
	combined := Tally{Kind: "combinations", Untried: []faults.Fault{}, WhyNone: "the search did not come to them"}
	for _, run := range s.Runs {
		if len(run.Faults) > 1 {
			combined.WhyNone = ""
			combined.add(run)
		}
	}
	return append(tallies, combined)
}

// Verdict is "passed", "failed" or "trouble".
func (s Search) Verdict() string {
	switch {
	case s.Trouble != "":
		return "trouble"
	case s.Finding != nil:
		return "failed"
	}
	return "passed"
}

// Headline claims no more than was tried.
func (s Search) Headline() string {
	switch {
	case s.Finding != nil:
		return "Failed under " + Name(s.Finding.Faults)
	case s.Trouble != "":
		return "The search was not finished"
	}
	var all Tally
	for _, each := range s.Tallies() {
		all.Survived, all.Missed, all.Untried = all.Survived+each.Survived, all.Missed+each.Missed, append(all.Untried, each.Untried...)
	}
	text := fmt.Sprintf("Passed: it survived %d of %d runs", all.Survived, len(s.Runs))
	if all.Missed > 0 {
		text += fmt.Sprintf(", and in the other %d a fault never came", all.Missed)
	}
	if len(all.Untried) > 0 {
		text += fmt.Sprintf(". Single faults that were not tried: %d (see --runs)", len(all.Untried))
	}
	return text
}

// Details follow the headline, a sentence each.
func (s Search) Details() (lines []string) {
	if f := s.Finding; f != nil {
		lines = append(slices.Clone(f.Failures), fmt.Sprintf("it failed again in %d of %d runs", f.Recurred, f.Repeats))
	}
	if s.Baseline.Left > 0 {
		lines = append(lines, "jobs left behind were not judged, since the command leaves some with no fault")
	}
	if len(s.Runs) > 0 && s.Baseline.Jobs == 0 && len(s.Clean.Trace.Jobs) > 0 {
		lines = append(lines, "the number of jobs was not judged, since it differs between runs with no fault")
	}
	return lines
}

// File is the text of faults.txt.
func (f Finding) File(clean faults.Clean) string {
	return "# " + strings.Join(strings.Fields(f.Note()), " ") + "\n" + faults.File{Faults: f.Faults, Clean: &clean}.String()
}
