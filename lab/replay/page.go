package replay

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"
)

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"length": lengthText,
	"name":   nameText,
	"change": func(g Group) string { return changeText(g.Sides[0].MeanWait, g.Sides[1].MeanWait) },
	"total":  func(g Group) string { return fmt.Sprintf("%+.1f h", g.change()*float64(g.Compared)/3600) },
	"trend": func(g Group) string {
		if isNoise(g.Sides[0], g.Sides[1]) {
			return "noise"
		}
		return map[bool]string{true: "longer", false: "shorter"}[g.change() > 0]
	},
}).Parse(pageText))

type page struct {
	Summary
	Began, Headline     string
	IsPair              bool
	Cautions            []string
	Overview, Obstacles [][]string
	Plots               []plot
	Losers, Gainers     []Group
	ShutOut, Longest    []Group
	Sections            []section
}

// A section's further rows are folded away.
type section struct {
	Title          string
	First, Further groupTable
}

type groupTable struct {
	Sides  []Side
	Groups []Group
}

// WriteHTML writes the report: one page that needs no other file, and has no script.
func (r *Result) WriteHTML(to io.Writer) error {
	s := r.Summary
	p := page{
		Summary: s, Began: r.trace.Began.Format(time.DateTime), Headline: s.headline(), IsPair: len(s.Sides) == 2,
		Cautions: s.cautions(), Overview: s.overview(), Obstacles: s.obstacles(), Plots: r.plots(),
		Losers:  slices.Concat(s.mostChanged("account", 1, 5), s.mostChanged("user", 1, 5)),
		Gainers: slices.Concat(s.mostChanged("account", -1, 5), s.mostChanged("user", -1, 5)),
		ShutOut: slices.Concat(s.mostShutOut("account", 5), s.mostShutOut("user", 5)),
		Longest: slices.Concat(s.longestWaiting("account", 5), s.longestWaiting("user", 5)),
	}
	for i, by := range groupings {
		groups := s.groupsBy(by)
		shown := min(12, len(groups))
		p.Sections = append(p.Sections, section{[]string{"partition", "QOS", "account", "user", "job size"}[i], groupTable{s.Sides, groups[:shown]}, groupTable{s.Sides, groups[shown:]}})
	}
	return pageTemplate.Execute(to, p)
}

func (s Summary) headline() string {
	first, last := s.Sides[0], s.Sides[len(s.Sides)-1]
	if s.Compared == 0 {
		return "No job started in every run, so there are no waits to give."
	}
	text, before := fmt.Sprintf("With %s, a job waits %s on average", last.Name, lengthText(last.MeanWait)), lengthText(first.MeanWait)+" with "+first.Name
	if first.Recorded {
		before = "the " + lengthText(first.MeanWait) + " that the trace records"
	}
	switch {
	case len(s.Sides) == 1:
		return text + ". Half of the jobs wait " + lengthText(last.MedianWait) + " or less."
	case isNoise(first.Figures, last.Figures):
		return text + ", which cannot be told from " + before + "."
	}
	return fmt.Sprintf("%s: %s %s than %s.", text, lengthText(math.Abs(last.MeanWait-first.MeanWait)), map[bool]string{true: "longer", false: "less"}[last.MeanWait > first.MeanWait], before)
}
