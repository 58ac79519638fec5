package replay

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/replay/internal/player"
)

const hostile = "=<b>\x1b[2J"

// resultOf has five jobs of 100 s, submitted 100 s apart, of which the first is the warm-up. Each run is given as their waits.
func resultOf(t *testing.T, before, after [][]int64) *Result {
	result, err := concluded(t, before, after)
	require.NoError(t, err)
	return result
}

func concluded(t *testing.T, labs ...[][]int64) (*Result, error) {
	trace, err := ReadTrace("jobs", strings.NewReader(`JobID|User|Submit|ElapsedRaw|NCPUS
1|ann|1772438400|100|1
2|ann|1772438500|100|1
3|ann|1772438600|100|4
4|`+hostile+`|1772438700|100|5
5|`+hostile+`|1772438800|100|5
`))
	require.NoError(t, err)
	sides := []side{{name: "old"}, {name: "new"}}[:len(labs)]
	for i, runs := range labs {
		for _, waits := range runs {
			run := &player.Run{Whole: true, CPUs: 10}
			for job, j := range trace.read.Jobs {
				o := player.Outcome{State: "REFUSED", Reason: hostile, Start: Never, End: j.Submit}
				if waits[job] != Never {
					o = player.Outcome{State: "COMPLETED", Start: j.Submit + waits[job], End: j.Submit + waits[job] + 100}
					run.Use = append(run.Use, player.Span{From: o.Start, To: o.End, CPUs: j.CPUs})
				}
				run.Outcomes = append(run.Outcomes, o)
			}
			sides[i].runs = append(sides[i].runs, run)
		}
	}
	return conclude(trace, sides, time.Minute, nil)
}

func TestBothSidesSpeakOfTheSameJobs(t *testing.T) {
	s := resultOf(t, [][]int64{{9000, 0, 50, 400, 7000}}, [][]int64{{0, 0, 0, 900, Never}}).Summary
	assert.Equal(t, []int{1, 3, 1, 0, 0}, []int{s.WarmUpJobs, s.Compared, s.Sides[0].StartedOnlyHere, s.Sides[1].StartedOnlyHere, s.StartedNowhere})
	assert.Equal(t, Figures{MedianWait: 50, MeanWait: 150, P95Wait: 400, LeastMeanWait: 150, MostMeanWait: 150, Slowdown: 2.5}, s.Sides[0].Figures)
	assert.Equal(t, 1, s.Sides[1].NotStarted)
	assert.InDelta(t, (100*1+100*4)/(340*10.0), s.Sides[0].Utilization, 1e-9)
	assert.Contains(t, s.String(), "the same 3 of the 5 jobs. They leave out 1 in the warm-up; 1 that started only in old.")
	var sizes []string
	for _, g := range s.groupsBy("size") {
		sizes = append(sizes, g.Name)
	}
	assert.Equal(t, []string{"1 CPU", "2-4 CPUs", "5-16 CPUs"}, sizes)
}

func TestAReplayThatStartsNoJobFailsWithTheReasons(t *testing.T) {
	none := [][]int64{{Never, Never, Never, Never, Never}}
	result, err := concluded(t, none, none)
	require.ErrorContains(t, err, "no job of the trace started")
	assert.Contains(t, result.Summary.String(), "REFUSED: =<b>")
	assert.Equal(t, 4, resultOf(t, [][]int64{{0, 0, 0, 0, 0}}, none).Summary.Sides[0].StartedOnlyHere, "a policy that stops every job is an answer")
}

func TestOneSideShowsWhoWaitsLongest(t *testing.T) {
	result, err := concluded(t, [][]int64{{0, 10, 30, 600, Never}})
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, result.WriteHTML(&page))
	assert.Regexp(t, `(?s)are of 3 of the 5 jobs.*Who waits longest.*user =&lt;b.*10m00s.*user ann</td><td>2</td><td>20s`, page.String())
}

func TestAUserWhoOutweighsTheRestIsNamed(t *testing.T) {
	cautions := func(annsJobs int, rajsWait float64) []string {
		short := []Figures{{MeanWait: 1}}
		return Summary{Groups: []Group{{"user", "ann", annsJobs, short}, {"user", "raj", 10, []Figures{{MeanWait: rajsWait}}}, {"user", "kim", 10, short}}}.cautions()
	}
	assert.Equal(t, []string{
		"One user, ann, has 75% of the jobs, and so weighs most in the median.",
		"One user, raj, has 90% of the time waited, and so weighs most in the mean.",
	}, cautions(60, 63))
	assert.Empty(t, cautions(30, 1))
}

func TestCancelledJobsShareARow(t *testing.T) {
	s := Summary{Sides: []Side{
		{Runs: []RunSummary{{Fates: []Fate{{State: "CANCELLED", Jobs: 3}, {Started: true, State: "CANCELLED", Jobs: 9}}}}},
		{Runs: []RunSummary{{Fates: []Fate{{State: "CANCELLED", Reason: "Priority", Jobs: 2}, {State: "PENDING", Reason: "QOSMaxWall", Jobs: 1}}}}},
	}}
	assert.Equal(t, [][]string{{"CANCELLED while waiting", "3", "2"}, {"PENDING: QOSMaxWall", "0", "1"}}, s.obstacles())
}

func TestNoiseIsNotTakenForAnEffect(t *testing.T) {
	s := resultOf(t, [][]int64{{0, 100, 100, 10, 10}, {0, 300, 300, 10, 10}}, [][]int64{{0, 250, 250, 40, 40}, {0, 260, 260, 50, 50}}).Summary
	losers := s.mostChanged("user", 1, 5)
	require.Len(t, losers, 1)
	assert.Equal(t, hostile, losers[0].Name)
	assert.Contains(t, s.String(), "within the spread")
	assert.True(t, isNoise(Figures{MeanWait: 150, LeastMeanWait: 100, MostMeanWait: 200}, Figures{MeanWait: 215, LeastMeanWait: 210, MostMeanWait: 220}), "two runs of each often do not overlap")
}

func TestASuspensionSlowsAJobDown(t *testing.T) {
	r := resultOf(t, [][]int64{{0, 0, 0, 0, 0}}, [][]int64{{0, 0, 0, 0, 0}})
	r.sides[0].runs[0].Outcomes[1].End += 300
	assert.InDelta(t, 4.0, tally{Result: r}.figures(r.sides[0].runs, []int{1}).Slowdown, 1e-9)
}

func TestUsersTextStaysText(t *testing.T) {
	r := resultOf(t, [][]int64{{0, 0, 0, 0, 0}}, [][]int64{{0, 0, 0, 60, Never}})
	var page, sheet strings.Builder
	require.NoError(t, r.WriteHTML(&page))
	require.NoError(t, r.WriteCSV(&sheet))
	assert.Contains(t, page.String(), "=&lt;b&gt;")
	assert.Regexp(t, `(?s)1 of the jobs no longer start.*More jobs that do not start.*user =&lt;b`, page.String())
	assert.NotContains(t, page.String(), "=<b>")
	assert.Contains(t, sheet.String(), "new,1,5,'"+hostile+",,,,REFUSED,400,,400,400,5,0,,,'"+hostile+"\n")
	assert.Contains(t, r.Summary.String(), "user =<b>?[2J")
}
