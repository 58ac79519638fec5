package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// String is the summary.
func (s Search) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	row("FAULT\tSURVIVED\tFAILED\tNEVER CAME\tNOT TRIED")
	for _, t := range s.Tallies() {
		if t.WhyNone != "" {
			row("%s\t-\t-\t-\t%s", t.Kind, t.WhyNone)
		} else {
			row("%s\t%d\t%d\t%d\t%d", t.Kind, t.Survived, t.Failed, t.Missed, len(t.Untried))
		}
	}
	row("\nWITH NO FAULT\tCALLS\tMOST IN A SECOND\tIN A MINUTE")
	for _, load := range s.Clean.Trace.Loads() {
		row("%s\t%d\t%d\t%d", load.Command, load.Calls, load.PeakPerSecond, load.PeakPerMinute)
	}
	row("")
	_ = table.Flush()
	for _, run := range s.Runs {
		if !run.Survived() && (s.Finding == nil || Name(run.Faults) != Name(s.Finding.Faults)) {
			fmt.Fprintln(&text, run)
		}
	}
	fmt.Fprintln(&text, s.Headline())
	for _, line := range s.Details() {
		fmt.Fprintln(&text, "  "+line)
	}
	if s.Finding != nil {
		fmt.Fprintln(&text, "  bring it back with: "+s.Again)
	}
	return text.String()
}

// MarshalJSON is what --json prints.
func (s Search) MarshalJSON() ([]byte, error) {
	type run struct {
		Verdict string `json:"verdict"`
		Run
	}
	all := struct {
		Verdict string       `json:"verdict"`
		Trouble string       `json:"trouble,omitempty"`
		Seed    uint64       `json:"seed"`
		Clean   *Run         `json:"clean"`
		Finding *Finding     `json:"finding"`
		Kinds   []Tally      `json:"kinds"`
		Runs    []run        `json:"runs"`
		Calls   []trace.Load `json:"calls"`
	}{s.Verdict(), s.Trouble, s.Seed, s.Clean, s.Finding, s.Tallies(), []run{}, []trace.Load{}}
	for _, each := range s.Runs {
		all.Runs = append(all.Runs, run{each.Verdict(), each})
	}
	if s.Clean != nil {
		all.Calls = s.Clean.Trace.Loads()
	}
	return json.Marshal(all)
}
