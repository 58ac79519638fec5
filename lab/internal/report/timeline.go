package report

import (
	"cmp"
	"math"
	"slices"
	"time"
	"unicode/utf8"
)

// Places on the timeline are percentages of its width.
type timeline struct {
	Ticks []tick
	Lanes []*lane
}

type tick struct {
	Left float64
	Time time.Time
}

type lane struct {
	Host
	Outages []stretch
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

type bar struct {
	stretch
	Job
	// Index is the job's place in the table.
	Index   int
	Waiting bool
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
func scaleOf(lab Lab) (s scale, anything bool) {
	var times []time.Time
	for _, job := range lab.Jobs {
		times = append(times, job.Submit, job.Start, cmp.Or(job.End, lab.Saved))
	}
	for _, event := range lab.Events {
		times = append(times, event.Time)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		return s, false
	}
	from, to := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	margin := max(time.Second, to.Sub(from)/50)
	return scale{from.Add(-margin), to.Add(margin)}, true
}

func (s scale) ticks() []tick {
	const most = 10
	step := s.to.Sub(s.from) / most
	for _, seconds := range []time.Duration{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400} {
		if seconds*time.Second >= step {
			step = seconds * time.Second
			break
		}
	}
	var ticks []tick
	for t := s.from.Truncate(step).Add(step); t.Before(s.to) && len(ticks) <= most; t = t.Add(step) {
		if left := s.at(t); left > 2 && left < 98 {
			ticks = append(ticks, tick{left, t})
		}
	}
	return ticks
}

func layOut(lab Lab) timeline {
	s, anything := scaleOf(lab)
	if !anything {
		return timeline{}
	}
	queue := &lane{Host: Host{Name: "queue", State: "waiting jobs"}}
	lanes, byName := []*lane{queue}, map[string]*lane{}
	laneOf := func(host Host) *lane {
		if byName[host.Name] == nil {
			byName[host.Name] = &lane{Host: host}
			lanes = append(lanes, byName[host.Name])
		}
		return byName[host.Name]
	}
	for _, host := range lab.Hosts {
		laneOf(host)
	}
	for i, event := range lab.Events {
		if event.Minor {
			continue
		}
		host := Host{event.Host, "removed"}
		if event.Host == "" {
			host = Host{Name: "lab"}
		}
		l := laneOf(host)
		l.Marks = place(l, l.Marks, markOf(s, event))
		if event.Kind == Fault && event.Outage != "" {
			l.Outages = append(l.Outages, s.between(event.Time, endOfOutage(event, lab.Events[i+1:])))
		}
	}
	for i, job := range lab.Jobs {
		// Times are whole seconds, so a wait of one may have been next to none.
		if waited := cmp.Or(job.Start, job.End); waited.IsZero() || waited.Sub(job.Submit) > time.Second {
			queue.Bars = place(queue, queue.Bars, bar{s.between(job.Submit, waited), job, i, true})
		}
		for _, node := range job.Nodes {
			if l := laneOf(Host{node, "removed"}); !job.Start.IsZero() {
				l.Bars = place(l, l.Bars, bar{s.between(job.Start, job.End), job, i, false})
			}
		}
	}
	if len(queue.Bars) == 0 {
		lanes = lanes[1:]
	}
	return timeline{s.ticks(), lanes}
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
func endOfOutage(fault Event, later []Event) time.Time {
	for _, event := range later {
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
