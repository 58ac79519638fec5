package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func second(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

func lanesOf(lab Lab) []*lane { return layOut(lab, jobRows(lab.Jobs)).Lanes }

func TestEveryStringStaysText(t *testing.T) {
	const odd = `"><img src=x onerror=alert(1)>`
	page, err := Render(Lab{
		Name: odd, Platform: odd, Hosts: []Host{{Name: odd, State: odd}}, Problems: []Problem{{odd, odd}}, Missing: []string{odd},
		Jobs:     []Job{{ID: odd, Name: odd, User: odd, State: odd, Note: odd, Nodes: []string{odd}, NodeList: odd, Submit: second(0), Start: second(5), End: second(9)}},
		Events:   []Event{{Time: second(1), Host: odd, Text: odd}},
		Failures: []Failure{{odd, odd, odd, odd}}, FailedJobs: []FailedJob{{Job{ID: odd, Name: odd, State: odd, Note: odd, NodeList: odd}, []Output{{odd, odd}}}},
		Files: []string{odd, "javascript:alert(1)", "a#b"},
	})
	require.NoError(t, err)
	assert.Contains(t, string(page), "&#34;&gt;&lt;img src=x")
	assert.Contains(t, string(page), `href="./a%23b"`)
	for _, unwanted := range []string{"<img", "<script", `href="javascript`, "ZgotmplZ", "http:", "https:"} {
		assert.NotContains(t, string(page), unwanted)
	}
}

func TestTheAxisSaysWhatItsSpanCallsFor(t *testing.T) {
	for span, want := range map[time.Duration]string{
		8 * time.Second: "Fri Jan 15 08:00:01|08:00:02|08:00:03",
		2 * day:         "Fri Jan 15 12:00|18:00|Sat Jan 16 00:00",
		10 * day:        "2027 Sat Jan 16|Sun Jan 17|Mon Jan 18",
		400 * day:       "2027 Mar|May|Jul",
		7000 * day:      "2029 Jan|2031 Jan|2033 Jan",
	} {
		ticks := scale{second(0), second(0).Add(span)}.ticks()
		var labels []string
		for _, each := range ticks[:3] {
			labels = append(labels, strings.TrimSpace(each.Within+" "+each.Label))
		}
		assert.Equal(t, want, strings.Join(labels, "|"))
		assert.LessOrEqual(t, len(ticks), 12)
	}
}

func TestLayOut(t *testing.T) {
	job := func(submit, start, end int, nodes ...string) Job {
		return Job{Submit: second(submit), Start: second(start), End: second(end), Nodes: nodes}
	}
	// With a margin of one second, the scale runs from 0 to 20.
	lanes := lanesOf(Lab{
		Hosts: []Host{{Name: "n1", State: "idle"}},
		Jobs:  []Job{job(1, 1, 10, "n1"), job(1, 2, 4, "n1", "gone"), job(2, 10, 19, "n1")},
		Events: []Event{
			{Time: second(4), Host: "n1", Kind: Fault, Outage: "slurmd down"},
			{Time: second(5), Host: "n1", Kind: Recovery, Outage: "isolated"},
			{Time: second(6), Host: "n1", Kind: Recovery, Outage: "slurmd down"},
			{Time: second(18), Host: "n1", Kind: Fault, Outage: "paused"},
		},
	})
	places := func(rows [][]bar) (all [][]stretch) {
		for _, row := range rows {
			all = append(all, nil)
			for _, each := range row {
				all[len(all)-1] = append(all[len(all)-1], each.stretch)
			}
		}
		return all
	}
	require.Len(t, lanes, 3)
	assert.Equal(t, [][]stretch{{{10, 40}}}, places(lanes[0].Bars), "the queue")
	assert.Equal(t, [][]stretch{{{5, 45}, {50, 45}}, {{10, 10}}}, places(lanes[1].Bars))
	assert.Equal(t, []stretch{{20, 10}, {90, 10}}, lanes[1].Outages)
	assert.Equal(t, Host{Name: "gone", State: "removed"}, lanes[2].Host)
}

func TestACrowdedLabStaysReadable(t *testing.T) {
	jobs := make([]Job, mostJobs+7)
	for i := range jobs {
		jobs[i] = Job{Submit: second(0), Start: second(0), End: second(0), Nodes: []string{"n1"}}
	}
	page, err := Render(Lab{Jobs: jobs})
	require.NoError(t, err)
	assert.Equal(t, mostRows, strings.Count(string(page), `class="bar `))
	assert.Contains(t, string(page), "1984 more in the tables")
	assert.Contains(t, string(page), "7 older ones")
}
