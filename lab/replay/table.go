package replay

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// lengthText gives seconds to about three figures.
func lengthText(seconds float64) string {
	switch whole := int64(math.Round(seconds)); {
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	case whole < 48*3600:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", whole/86400, whole/3600%24)
	}
}

func changeText(before, after float64) string {
	switch change := math.Round(after - before); {
	case change == 0:
		return "0s"
	case change < 0:
		return "-" + lengthText(-change)
	default:
		return "+" + lengthText(change)
	}
}

// nameText is for a group whose jobs name no partition, QOS or account.
func nameText(name string) string { return cmp.Or(name, "(default)") }

// countText is a count in each run, as a range if they differ.
func (s Side) countText(counts func(Fate) bool) string {
	totals := make([]int, len(s.Runs))
	for i, run := range s.Runs {
		for _, fate := range run.Fates {
			if counts(fate) {
				totals[i] += fate.Jobs
			}
		}
	}
	if least, most := slices.Min(totals), slices.Max(totals); least < most {
		return fmt.Sprintf("%d to %d", least, most)
	}
	return strconv.Itoa(totals[0])
}

// row has a label and a cell for each side.
func (s Summary) row(label string, cell func(Side) string) []string {
	row := []string{label}
	for _, side := range s.Sides {
		row = append(row, cell(side))
	}
	return row
}

// overview has rows of a label, the sides' values and, for two sides, the change.
func (s Summary) overview() (rows [][]string) {
	first, last := s.Sides[0], s.Sides[len(s.Sides)-1]
	add := func(label string, cell func(Side) string, change string) {
		rows = append(rows, append(s.row(label, cell), change)[:2*len(s.Sides)])
	}
	wait := func(label string, of func(Side) float64) {
		add(label, func(side Side) string { return lengthText(of(side)) }, changeText(of(first), of(last)))
	}
	if s.Compared > 0 {
		wait("median wait", func(side Side) float64 { return side.MedianWait })
		wait("mean wait", func(side Side) float64 { return side.MeanWait })
		if len(last.Runs) > 1 {
			verdict := map[bool]string{true: "within the spread", false: "beyond the spread"}[isNoise(first.Figures, last.Figures)]
			add("  from run to run", func(side Side) string { return lengthText(side.LeastMeanWait) + " to " + lengthText(side.MostMeanWait) }, verdict)
		}
		wait("95th percentile", func(side Side) float64 { return side.P95Wait })
		add("slowdown", func(side Side) string { return fmt.Sprintf("%.2f", side.Slowdown) }, fmt.Sprintf("%+.2f", last.Slowdown-first.Slowdown))
	}
	add("CPUs in use", func(side Side) string { return fmt.Sprintf("%.1f%% of %d", 100*side.Utilization, side.CPUs) }, "")
	count := func(label string, always bool, counts func(Fate) bool) {
		if always || first.countText(counts)+last.countText(counts) != "00" {
			add(label, func(side Side) string { return side.countText(counts) }, "")
		}
	}
	count("jobs that ran", true, func(f Fate) bool { return f.Started })
	if !first.Recorded { // A trace's states are not kept.
		count("  to their limit", false, func(f Fate) bool { return f.Started && f.State == "TIMEOUT" })
		count("  until preempted", false, func(f Fate) bool { return f.Started && f.State == "PREEMPTED" })
	}
	count("refused", true, func(f Fate) bool { return !f.Started && f.State == "REFUSED" })
	count(map[bool]string{false: "never started", true: "not started"}[s.Partial], true, func(f Fate) bool { return !f.Started && f.State != "REFUSED" && f.State != "NOT_SUBMITTED" })
	count("not yet submitted", false, func(f Fate) bool { return f.State == "NOT_SUBMITTED" })
	return rows
}

// cautions say which jobs the figures leave out, and whose outweigh the rest.
func (s Summary) cautions() (lines []string) {
	if s.Partial {
		lines = append(lines, "PARTIAL: the replay was cut short, so the jobs that wait longest are missing from these figures.")
	}
	lines = append(lines, s.outweighing()...)
	if s.Compared == s.Jobs {
		return lines
	}
	var parts []string
	part := func(count int, what string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, what))
		}
	}
	part(s.WarmUpJobs, "in the warm-up")
	for _, side := range s.Sides {
		part(side.StartedOnlyHere, "that started only in "+map[bool]string{true: "the trace", false: side.Name}[side.Recorded])
	}
	part(s.StartedNowhere, map[int]string{1: "that did not start", 2: "that started on neither side"}[len(s.Sides)])
	same := map[int]string{2: "the same "}[len(s.Sides)]
	return append(lines, fmt.Sprintf("Waits and slowdowns are of %s%d of the %d jobs. They leave out %s.", same, s.Compared, s.Jobs, strings.Join(parts, "; ")))
}

// outweighing names a user, among three or more, who has two thirds of the jobs or of the time waited.
func (s Summary) outweighing() (lines []string) {
	users := slices.DeleteFunc(s.groupsBy("user"), func(g Group) bool { return g.Compared == 0 })
	name := func(what, figure string, amount func(Group) float64) {
		all := 0.0
		for _, g := range users {
			all += amount(g)
		}
		for _, g := range users {
			if len(users) > 2 && 3*amount(g) > 2*all {
				lines = append(lines, fmt.Sprintf("One user, %.30s, has %.0f%% of %s, and so weighs most in the %s.", g.Name, 100*amount(g)/all, what, figure))
			}
		}
	}
	name("the jobs", "median", func(g Group) float64 { return float64(g.Compared) })
	name("the time waited", "mean", func(g Group) float64 {
		return float64(g.Compared) * (g.Sides[0].MeanWait + g.Sides[len(g.Sides)-1].MeanWait)
	})
	return lines
}

// obstacle says what kept jobs from starting, or nothing. A cancelled job's reason is why it waited, and would read as why it was cancelled.
func (f Fate) obstacle() string {
	switch {
	case f.Started || f.State == "NOT_SUBMITTED":
		return ""
	case f.State == "CANCELLED":
		return "CANCELLED while waiting"
	}
	return strings.TrimSuffix(f.State+": "+f.Reason, ": ")
}

// obstacles has a row for each, the commonest first.
func (s Summary) obstacles() (rows [][]string) {
	totals := map[string]int{}
	for _, side := range s.Sides {
		for _, run := range side.Runs {
			for _, fate := range run.Fates {
				totals[fate.obstacle()] += fate.Jobs
			}
		}
	}
	delete(totals, "")
	for _, text := range slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) }) {
		rows = append(rows, s.row(text, func(side Side) string {
			return side.countText(func(f Fate) bool { return f.obstacle() == text })
		}))
	}
	return rows
}

var padding = regexp.MustCompile(`(?m) +$`)

// String is a short table for a terminal.
func (s Summary) String() string {
	if len(s.Sides) == 0 {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = strings.Map(func(r rune) rune {
				if unicode.IsGraphic(r) {
					return r
				}
				return '?'
			}, cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	heading := func(label string) []string {
		return append(s.row(label, func(side Side) string { return side.Name }), "change")[:2*len(s.Sides)]
	}
	line(heading("")...)
	for _, row := range s.overview() {
		line(row...)
	}
	for _, by := range groupings {
		var shown []Group
		if len(s.Sides) == 2 {
			shown = slices.Concat(s.mostChanged(by, 1, 2), s.mostChanged(by, -1, 2))
		} else {
			shown = s.longestWaiting(by, 2)
		}
		for i := 0; i < len(shown) && len(s.groupsBy(by)) > 1; i++ {
			g := shown[i]
			first, last := g.Sides[0].MeanWait, g.Sides[len(g.Sides)-1].MeanWait
			line([]string{fmt.Sprintf("mean wait, %s %.30s", by, nameText(g.Name)), lengthText(first), lengthText(last), changeText(first, last)}[:2*len(s.Sides)]...)
		}
	}
	if obstacles := s.obstacles(); len(obstacles) > 0 {
		line()
		line(append(heading("")[1:1+len(s.Sides)], "did not start")...)
		for _, row := range obstacles[:min(5, len(obstacles))] {
			line(append(row[1:], fmt.Sprintf("%.200s", row[0]))...)
		}
		if len(obstacles) > 5 {
			line(fmt.Sprintf("and %d more reasons", len(obstacles)-5))
		}
	}
	for _, caution := range s.cautions() {
		line()
		line(caution)
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return padding.ReplaceAllString(text.String(), "")
}

func (s Summary) groupsBy(by string) []Group {
	return slices.DeleteFunc(slices.Clone(s.Groups), func(g Group) bool { return g.By != by })
}
