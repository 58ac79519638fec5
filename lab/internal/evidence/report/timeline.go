package report

import (
	"cmp"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// Places on the timeline are percentages of its width.
type timeline struct {
	Ticks []tick
	Lanes []*lane
}

type tick struct {
	Left float64
	// A label has two lines. The second is there only when it differs from that of the tick before.
	Label, Within string
}

type lane struct {
	Host
	// Hosts share the lane. Its name is their host list.
	Hosts   []string
	Outages []stretch
	// Jumps are those of the clock.
	Jumps []stretch
	// Nothing overlaps within a row.
	Marks [][]mark
	Bars  [][]bar
	// Hidden counts the bars and marks for which there was no row.
	Hidden int
}

type stretch struct{ Left, Width float64 }

func (s stretch) overlaps(other stretch) bool {
	const rounding = 0.011
	return s.Left < other.Left+other.Width-rounding && other.Left < s.Left+s.Width-rounding
}

// joined makes one stretch of those that overlap.
func joined(stretches []stretch) []stretch {
	var all []stretch
	for _, s := range slices.SortedFunc(slices.Values(stretches), func(a, b stretch) int { return cmp.Compare(a.Left, b.Left) }) {
		if last := len(all) - 1; last >= 0 && all[last].overlaps(s) {
			all[last].Width = max(all[last].Width, math.Round(100*(s.Left+s.Width-all[last].Left))/100)
		} else {
			all = append(all, s)
		}
	}
	return all
}

type bar struct {
	stretch
	Job
	// Index is the job's place in the table.
	Index   int
	Waiting bool
}

// Narrow reports whether the bar has no room for its job's number, which then stands beside it.
func (b bar) Narrow() bool { return b.Width < b.labelWidth() }

// Flipped puts that number before the bar, where it would not fit after it.
func (b bar) Flipped() bool { return b.Left+b.Width+b.labelWidth() > 100 }

func (b bar) labelWidth() float64 { return characterWidth * float64(2+len(b.ID)) }

func (b bar) extent() stretch {
	switch {
	case !b.Narrow():
		return b.stretch
	case b.Flipped():
		return stretch{b.Left - b.labelWidth(), b.Width + b.labelWidth()}
	}
	return stretch{b.Left, b.Width + b.labelWidth()}
}

type mark struct {
	stretch
	Event
	At float64
	// Flipped puts the label before the mark, where it would not fit after it.
	Flipped bool
}

const (
	mostRows       = 16
	narrowestBar   = 0.8
	longestLabel   = 36
	characterWidth = 0.72 // of a label, on the narrowest timeline
)

// A scale turns times into places.
type scale struct{ from, to time.Time }

func (s scale) at(t time.Time) float64 {
	return math.Round(1e4*min(1, max(0, t.Sub(s.from).Seconds()/s.to.Sub(s.from).Seconds()))) / 100
}

// between runs to the end of the timeline if to is zero.
func (s scale) between(from, to time.Time) stretch {
	if to.IsZero() {
		to = s.to
	}
	left := min(s.at(from), 100-narrowestBar)
	return stretch{left, max(narrowestBar, math.Round(100*(s.at(to)-left))/100)}
}

// scaleOf covers all that happened. It runs on to the present only if something is still going on.
func scaleOf(lab Lab, jobs []jobRow) (s scale, anything bool) {
	var times []time.Time
	for _, job := range jobs {
		times = append(times, job.Submit, job.Start, cmp.Or(job.End, lab.Saved))
	}
	for _, event := range lab.Events {
		times = append(times, event.Time.Add(-event.Jump), event.Time)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		return s, false
	}
	from, to := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	margin := max(time.Second, to.Sub(from)/50)
	return scale{from.Add(-margin), to.Add(margin)}, true
}

const day = 24 * time.Hour

func sameDay(a, b time.Time) bool { return a.Truncate(day).Equal(b.Truncate(day)) }

// ticks fall on round times, and say no more than their distance calls for.
func (s scale) ticks() (ticks []tick) {
	const most = 12
	least := s.to.Sub(s.from) / most
	label, within := "Jan", "2006"
	months := 12 * (1 + int(least/(365*day)))
	for _, round := range []int{6, 3, 2, 1} {
		if time.Duration(round)*30*day >= least {
			months = round
		}
	}
	t, next := time.Date(s.from.UTC().Year(), 1, 1, 0, 0, 0, 0, time.UTC), func(t time.Time) time.Time { return t.AddDate(0, months, 0) }
	for _, seconds := range []time.Duration{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 2 * 86400, 7 * 86400, 14 * 86400} {
		step := seconds * time.Second
		if step < least {
			continue
		}
		t, next = s.from.UTC().Truncate(step), func(t time.Time) time.Time { return t.Add(step) }
		switch label, within = time.TimeOnly, "Mon Jan 2"; {
		case step >= day:
			label, within = "Mon Jan 2", "2006"
		case step >= time.Minute:
			label = "15:04"
		}
		break
	}
	for last := ""; t.Before(s.to); t = next(t) {
		if left := s.at(t); left > 0 && left < 98 {
			ticks = append(ticks, tick{Left: left, Label: t.Format(label)})
			if t.Format(within) != last {
				last = t.Format(within)
				ticks[len(ticks)-1].Within = last
			}
		}
	}
	return ticks
}

// layOut takes the jobs from their rows in the table, to which the bars lead.
func layOut(lab Lab, jobs []jobRow) timeline {
	s, anything := scaleOf(lab, jobs)
	if !anything {
		return timeline{}
	}
	var lanes []*lane
	if queue := queueLane(s, jobs); len(queue.Bars) > 0 {
		lanes = append(lanes, queue)
	}
	for _, hosts := range shareLanes(histories(lab.Hosts, lab.Events, jobs)) {
		l := &lane{Host: hosts[0].Host, Hosts: fold.Names(hosts, func(h *history) string { return h.Name })}
		if len(hosts) > 1 {
			l.Name = fold.List(l.Hosts, 48)
		}
		l.drawEvents(s, hosts)
		l.drawJobs(s, hosts, jobs)
		lanes = append(lanes, l)
	}
	return timeline{s.ticks(), lanes}
}

func queueLane(s scale, jobs []jobRow) *lane {
	queue := &lane{Host: Host{Name: "queue", State: "waiting jobs"}}
	for i, row := range jobs {
		waited := cmp.Or(row.Start, row.End)
		for _, run := range row.Runs {
			waited = later(waited, cmp.Or(run.Start, run.End))
		}
		// Times are whole seconds, so a wait of one may have been next to none.
		if waited.IsZero() || waited.Sub(row.Submit) > time.Second {
			queue.Bars = place(queue, queue.Bars, bar{s.between(row.Submit, waited), row.Job, i, true})
		}
	}
	return queue
}

func markOf(s scale, event Event) mark {
	at := s.at(event.Time)
	width := characterWidth * float64(3+min(longestLabel, utf8.RuneCountInString(event.Text)))
	if at+width > 100 {
		return mark{stretch{at - width, width + 1}, event, at, true}
	}
	return mark{stretch{at - 1, width + 1}, event, at, false}
}

// endOfOutage is zero for one that lasts. A host that is started, launched or removed has left every outage behind.
func endOfOutage(fault Event, after []Event) time.Time {
	for _, event := range after {
		if event.Host == fault.Host && (event.Kind == Launch || event.Kind != Fault && (event.Outage == fault.Outage || event.Outage == HostDown)) {
			return event.Time
		}
	}
	return time.Time{}
}

// HostDown is the Outage of a whole host that is stopped.
const HostDown = "down"

func (s stretch) extent() stretch { return s }

// place puts an item in the first row that has room for it.
func place[T interface{ extent() stretch }](l *lane, rows [][]T, item T) [][]T {
	for i, row := range rows {
		if !slices.ContainsFunc(row, func(other T) bool { return other.extent().overlaps(item.extent()) }) {
			rows[i] = append(row, item)
			return rows
		}
	}
	if len(rows) == mostRows {
		l.Hidden++
		return rows
	}
	return append(rows, []T{item})
}
