package report

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

const (
	// mostTasks is the largest array that has a row for each task.
	mostTasks = 100
	// listWidth bounds a host list in a table.
	listWidth = 120
	// mostFiles is how many are listed before those of alike nodes are put away.
	mostFiles = 200
)

// A jobRow is a job, or the tasks of a large array that fared alike.
type jobRow struct {
	Job
	Runs []Job
}

var arrayTask = regexp.MustCompile(`^(\d+_)\d+$`)

// arrayOf is "12_" for the task 12_3, and empty for any other job.
func arrayOf(job Job) string {
	if match := arrayTask.FindStringSubmatch(job.ID); match != nil {
		return match[1]
	}
	return ""
}

func jobRows(jobs []Job) []jobRow {
	sizes := map[string]int{}
	for _, job := range jobs {
		sizes[arrayOf(job)]++
	}
	type fate struct {
		alone                    int
		array, name, state, note string
	}
	var rows []jobRow
	count := 0
	for _, runs := range fold.By(jobs, func(job Job) fate {
		if array := arrayOf(job); array != "" && sizes[array] > mostTasks {
			return fate{0, array, job.Name, job.State, job.Note}
		}
		count++
		return fate{alone: count}
	}) {
		rows = append(rows, rowOf(runs))
	}
	return rows
}

// rowOf spans its runs, from the first start to the last end.
func rowOf(runs []Job) jobRow {
	row := jobRow{runs[0], runs}
	var nodes []string
	for _, run := range runs {
		nodes = append(nodes, run.Nodes...)
		row.Start, row.End = earlier(row.Start, run.Start), later(row.End, run.End)
	}
	if len(runs) > 1 {
		row.ID = fold.List(fold.Names(runs, func(run Job) string { return run.ID }), 32)
	}
	if len(runs) > 1 || len(row.NodeList) > listWidth {
		row.NodeList = fold.List(fold.Names(nodes, func(name string) string { return name }), listWidth)
	}
	return row
}

// A zero time has not come yet.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if earlier(a, b).Equal(a) {
		return b
	}
	return a
}

// An eventRow is an event, or in a large lab the same one on several hosts.
type eventRow struct {
	Event
	Hosts int
	// Until is the time of the last.
	Until time.Time
}

// gist is an event's text without the launch's ID, which is the host's name and perhaps a number.
func (e Event) gist() string {
	return strings.Join(slices.DeleteFunc(strings.Fields(e.Text), func(word string) bool {
		host, _, _ := strings.Cut(word, ".")
		return host == e.Host
	}), " ")
}

// eventRows takes events in the order of time. A row ends at a pause, and when one of its hosts has the event again.
func eventRows(events []Event, large bool) []eventRow {
	const pause = 10 * time.Second
	type series struct {
		events []Event
		hosts  map[string]bool
	}
	var all []*series
	open := map[string]*series{}
	for _, event := range events {
		s := open[event.gist()]
		if !large || s == nil || event.Host == "" || s.hosts[""] || s.hosts[event.Host] || event.Time.Sub(s.events[len(s.events)-1].Time) > pause {
			s = &series{hosts: map[string]bool{}}
			all, open[event.gist()] = append(all, s), s
		}
		s.events, s.hosts[event.Host] = append(s.events, event), true
	}
	rows := make([]eventRow, len(all))
	for i, s := range all {
		rows[i] = eventRow{s.events[0], len(s.events), s.events[len(s.events)-1].Time}
		if len(s.events) > 1 {
			rows[i].Host, rows[i].Text = fold.List(fold.Names(s.events, func(e Event) string { return e.Host }), 40), s.events[0].gist()
		}
	}
	return rows
}

// newest keeps at most so many rows. The oldest go first, and those that matter go last.
func newest[T any](rows []T, most int, matters func(T) bool) (kept []T, dropped int) {
	excess := max(0, len(rows)-most)
	dropped = excess
	for _, row := range rows {
		if excess > 0 && !matters(row) {
			excess--
		} else {
			kept = append(kept, row)
		}
	}
	return kept[excess:], dropped
}

// splitFiles sets apart the files of the nodes that have no lane to themselves, if there are many files.
func splitFiles(lab Lab, lanes []*lane) (shown, others []string) {
	if len(lab.Files) <= mostFiles {
		return lab.Files, nil
	}
	alike := map[string]bool{}
	for _, host := range lab.Hosts {
		alike[host.Name] = !host.Service
	}
	for _, l := range lanes {
		for _, name := range l.Hosts {
			alike[name] = len(l.Hosts) > 1
		}
	}
	for _, file := range lab.Files {
		// As in logs/HOST/ and logs/HOST.2/.
		parts := strings.Split(file, "/")
		if host, _, _ := strings.Cut(parts[min(1, len(parts)-1)], "."); len(parts) > 2 && alike[host] {
			others = append(others, file)
		} else {
			shown = append(shown, file)
		}
	}
	return shown, others
}
