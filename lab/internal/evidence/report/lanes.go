package report

import (
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// A history is what happened on one host.
type history struct {
	Host
	events []Event
	// jobs and failed are places in the table of jobs.
	jobs, failed []int
	faulty       bool
}

// histories has the lab's hosts, then the others that events and jobs name.
func histories(hosts []Host, events []Event, jobs []jobRow) []*history {
	var all []*history
	byName := map[string]*history{}
	of := func(host Host) *history {
		if byName[host.Name] == nil {
			byName[host.Name] = &history{Host: host}
			all = append(all, byName[host.Name])
		}
		return byName[host.Name]
	}
	for _, host := range hosts {
		of(host)
	}
	for _, event := range events {
		if event.Minor {
			continue
		}
		host := Host{Name: event.Host, State: "removed"}
		if event.Host == "" {
			host = Host{Name: "lab", Service: true}
		}
		h := of(host)
		h.events, h.faulty = append(h.events, event), h.faulty || event.Kind == Fault
	}
	for i, row := range jobs {
		for _, run := range row.Runs {
			for _, node := range run.Nodes {
				h := of(Host{Name: node, State: "removed"})
				if len(h.jobs) > 0 && h.jobs[len(h.jobs)-1] == i {
					continue
				}
				if h.jobs = append(h.jobs, i); row.Outcome == Failed {
					h.failed = append(h.failed, i)
				}
			}
		}
	}
	return all
}

func (h *history) gists() []string {
	gists := make([]string, len(h.events))
	for i, event := range h.events {
		gists[i] = event.gist()
	}
	return gists
}

// likenesses say what nodes in one state must have in common to share a lane, from the most to the least.
// The failures and faults are the last to go.
var likenesses = []func(*history) string{
	func(h *history) string { return fmt.Sprintf("%q %v", h.gists(), h.jobs) },
	func(h *history) string { return fmt.Sprintf("%q %v %v", h.gists(), h.failed, h.jobs != nil) },
	func(h *history) string { return fmt.Sprintf("%q %v %v", h.gists(), h.failed != nil, h.jobs != nil) },
	func(h *history) string { return fmt.Sprint(h.faulty, h.failed != nil, h.jobs != nil) },
}

// shareLanes returns the hosts of each lane, by the first likeness that leaves few lanes.
func shareLanes(all []*history) (lanes [][]*history) {
	for _, likeness := range likenesses {
		lanes = fold.Many(all, func(h *history) [2]string {
			if h.Service {
				return [2]string{h.Name}
			}
			return [2]string{h.State, likeness(h)}
		})
		if len(lanes) <= fold.Few {
			break
		}
	}
	return lanes
}

// drawEvents gives an event that several of the lane's hosts had at about one time a single mark.
func (l *lane) drawEvents(s scale, hosts []*history) {
	var events []Event
	for _, h := range hosts {
		events = append(events, h.events...)
		for i, event := range h.events {
			if event.Jump > 0 {
				l.Jumps = append(l.Jumps, s.between(event.Time.Add(-event.Jump), event.Time))
			}
			if event.Kind == Fault && event.Outage != "" {
				l.Outages = append(l.Outages, s.between(event.Time, endOfOutage(event, h.events[i+1:])))
			}
		}
	}
	shared := len(hosts) > 1
	if shared {
		l.Outages = joined(l.Outages)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	last := map[string]mark{}
	for _, event := range events {
		if shared {
			event.Text = event.gist()
		}
		m := markOf(s, event)
		if before, known := last[event.Text]; !shared || !known || !before.overlaps(m.stretch) {
			l.Marks, last[event.Text] = place(l, l.Marks, m), m
		}
	}
}

// drawJobs gives each row of the table one bar, which spans its runs on the lane's hosts.
func (l *lane) drawJobs(s scale, hosts []*history, jobs []jobRow) {
	var places []int
	mine := map[string]bool{}
	for _, h := range hosts {
		places, mine[h.Name] = append(places, h.jobs...), true
	}
	slices.Sort(places)
	var first, rest []bar
	for _, i := range slices.Compact(places) {
		runs := slices.DeleteFunc(slices.Clone(jobs[i].Runs), func(run Job) bool {
			return run.Start.IsZero() || !slices.ContainsFunc(run.Nodes, func(node string) bool { return mine[node] })
		})
		if len(runs) == 0 {
			continue
		}
		job := rowOf(runs).Job
		// A lane of many hosts soon has no row left.
		if b := (bar{s.between(job.Start, job.End), job, i, false}); len(hosts) > 1 && job.Outcome == Failed {
			first = append(first, b)
		} else {
			rest = append(rest, b)
		}
	}
	for _, b := range append(first, rest...) {
		l.Bars = place(l, l.Bars, b)
	}
}
