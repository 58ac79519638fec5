package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

func node(n int) string { return fmt.Sprint("n", n) }

// largeLab has 2,000 nodes. Job 1 ran on the first 1,000, and then the 5,000 tasks of array 2, of which one failed.
func largeLab() Lab {
	lab := Lab{Name: "large", Saved: second(200), Hosts: []Host{{"controller", "running", true}, {"login", "running", true}}}
	lab.Files = []string{"summary.txt", "logs/controller/slurmctld.log"}
	wide := Job{ID: "1", Name: "wide", State: "COMPLETED", Outcome: Succeeded, NodeList: "n[1-1000]", Submit: second(30), Start: second(30), End: second(50)}
	for n := 1; n <= 2000; n++ {
		lab.Hosts = append(lab.Hosts, Host{Name: node(n), State: "idle"})
		lab.Files = append(lab.Files, "logs/"+node(n)+"/slurmd.log")
		lab.Events = append(lab.Events,
			Event{Time: second(n / 100), Host: node(n), Text: "launched " + node(n) + ".2", Kind: Launch},
			Event{Time: second(n/100 + 1), Host: node(n), Text: "ready " + node(n) + ".2", Minor: true})
		if n <= 1000 {
			wide.Nodes = append(wide.Nodes, node(n))
		}
	}
	lab.Jobs = []Job{wide}
	for task := range 5000 {
		start := 60 + task/1000*20
		lab.Jobs = append(lab.Jobs, Job{
			ID: fmt.Sprint("2_", task), Name: "sweep", State: "COMPLETED", Outcome: Succeeded,
			Nodes: []string{node(task%1000 + 1)}, NodeList: node(task%1000 + 1), Submit: second(55), Start: second(start), End: second(start + 15),
		})
	}
	lab.Jobs[1+41].State, lab.Jobs[1+41].Outcome = "FAILED", Failed
	lab.Events = append(lab.Events, Event{Time: second(100), Host: "n1500", Text: "isolated", Kind: Fault, Outage: "isolated"})
	return lab
}

func namesOf(lanes []*lane) (names []string) {
	for _, l := range lanes {
		names = append(names, l.Name)
	}
	return names
}

func idsOf(l *lane) (ids []string) {
	for _, b := range slices.Concat(l.Bars...) {
		ids = append(ids, b.ID)
	}
	return ids
}

func TestALargeLabHasALaneForEachKindOfNode(t *testing.T) {
	lanes := lanesOf(largeLab())
	require.Equal(t, []string{"queue", "controller", "login", "n[1-41,43-1000]", "n42", "n[1001-1499,1501-2000]", "n1500"}, namesOf(lanes))
	assert.Equal(t, []string{"1", "2_[1041,2041,3041,4041]", "2_41"}, idsOf(lanes[4]), "a bar has only the tasks of its lane")
	assert.Len(t, idsOf(lanes[3]), 2)
	assert.Empty(t, idsOf(lanes[5]))
	assert.Len(t, slices.Concat(lanes[5].Marks...), 1, "1,000 launches in 10 seconds")
	assert.Empty(t, lanes[5].Outages)
	assert.Len(t, lanes[6].Outages, 1)
}

func TestALargeLabHasAShortPage(t *testing.T) {
	page, err := Render(largeLab())
	require.NoError(t, err)
	open, closed, _ := strings.Cut(string(page), "<details>")
	assert.Less(t, len(open), 20_000)
	for _, text := range []string{"2_[0-40,42-4999]", "4999 tasks", "<td>2_41<", "on 2000 hosts, until", "999 nodes, idle", "logs/n42/", "logs/controller/"} {
		assert.Contains(t, open, text)
	}
	assert.NotContains(t, open, "older ones")
	assert.Contains(t, closed, "logs/n43/")
}

func TestWhatWentWrongOutlastsTheRest(t *testing.T) {
	lab := largeLab()
	// No two nodes have the same jobs, and the table has no room for all.
	for i := range lab.Jobs {
		lab.Jobs[i].ID = fmt.Sprint(i)
	}
	names := namesOf(lanesOf(lab))
	assert.Subset(t, names, []string{"n42", "n1500", "n[1-41,43-1000]"})
	page, err := Render(lab)
	require.NoError(t, err)
	assert.Contains(t, string(page), "FAILED")
	assert.Contains(t, string(page), "3001 older ones")

	// Nor the same faults.
	for n := 1; n <= 500; n++ {
		lab.Events = append(lab.Events, Event{Time: second(100 + n/10), Host: node(n), Text: fmt.Sprint("died of ", n), Kind: Fault, Outage: "down"})
		lab.Problems = append(lab.Problems, Problem{Title: fmt.Sprint("problem ", n)})
	}
	lanes := lanesOf(lab)
	assert.LessOrEqual(t, len(lanes), fold.Few)
	faulty := slices.Index(namesOf(lanes), "n[1-41,43-500]")
	require.Positive(t, faulty, namesOf(lanes))
	assert.Len(t, lanes[faulty].Outages, 1)
	page, err = Render(lab)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<summary>468 more</summary>\n<p>problem 33</p>")
}

func TestEventsShareARowOnlyWithinOneSeries(t *testing.T) {
	stopped := func(at, n int) Event { return Event{Time: second(at), Host: node(n), Text: "stopped"} }
	events := []Event{stopped(0, 1), stopped(1, 2), stopped(2, 1), stopped(60, 3)}
	var hosts []string
	for _, row := range eventRows(events, true) {
		hosts = append(hosts, row.Host)
	}
	assert.Equal(t, []string{"n[1-2]", "n1", "n3"}, hosts)
	assert.Len(t, eventRows(events, false), 4)
}
