package clock

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachRecording gives what testdata/record.sh wrote on each version of Slurm.
func eachRecording(t *testing.T, test func(t *testing.T, read func(name string) string)) {
	for _, version := range []string{"22.05", "24.11", "26.05"} {
		t.Run(version, func(t *testing.T) {
			test(t, func(name string) string {
				text, err := os.ReadFile(filepath.Join("testdata", version, name))
				require.NoError(t, err)
				return string(text)
			})
		})
	}
}

const recordedDelimiter = "|END"

func TestRulesAndReservationsAreRead(t *testing.T) {
	eachRecording(t, func(t *testing.T, read func(string) string) {
		r, err := parseRules(read("config.txt"), read("partitions.txt"))
		require.NoError(t, err)
		assert.Equal(t, rules{
			overruns: []time.Duration{0, 7 * time.Minute}, reservationOverrun: 3 * time.Minute, passes: []time.Duration{2 * time.Second, time.Second},
			keepsUsage: true, enforcesLimits: true, halfLife: 2 * day, stateFolder: "/var/lib/slurmlab/data/controller",
		}, r)

		dues, err := reservationDues(read("reservations.txt"), r)
		require.NoError(t, err)
		start := time.Date(2036, 2, 1, 0, 0, 0, 0, time.UTC)
		assert.Equal(t, []time.Time{start, start.Add(time.Hour + time.Second), start.Add(63*time.Minute + time.Second)}, dues, "and none for the one that floats")
	})
}

func TestJobsAndTheirLimitsAreRead(t *testing.T) {
	eachRecording(t, func(t *testing.T, read func(string) string) {
		jobs, starts, err := parseJobs(read("jobs.txt"), recordedDelimiter)
		require.NoError(t, err)
		require.Len(t, jobs, 4, "the fifth was cancelled")
		first, begins, delayed := jobs[0], jobs[2], jobs[3]
		assert.Equal(t, job{
			id: "1", state: "RUNNING", host: "node1", nodes: []string{"node1"}, eligible: first.eligible, start: starts["1"], end: starts["1"].Add(time.Hour),
			limit: time.Hour, delays: map[string]time.Duration{}, tres: map[string]float64{"cpu": 2, "mem": 1536, "node": 1, "billing": 2},
		}, first)
		assert.Equal(t, []string{"2036-01-01", "2036-01-02"}, []string{begins.eligible.Format(time.DateOnly), begins.deadline.Format(time.DateOnly)})
		assert.Equal(t, 30*time.Minute, begins.least)
		assert.Equal(t, map[string]time.Duration{"1": 45 * time.Minute}, delayed.delays)

		steps, err := stepDues(read("steps.txt"), recordedDelimiter)
		require.NoError(t, err)
		require.Len(t, steps, 1)
		assert.WithinDuration(t, first.start.Add(20*time.Minute), steps[0], 5*time.Second)

		beat, err := parsePulse(read("sdiag.txt"))
		require.NoError(t, err)
		assert.WithinDuration(t, first.start, beat.now, time.Minute)

		limits := limitDues(read("limits.txt"), beat.now, jobs)
		assert.Contains(t, limits, first.start.Add(301*time.Minute), "600 minutes for a job of 2 CPUs")
		assert.Contains(t, limits, beat.now.Add(1000*time.Minute/3/2), "half of 1,000 minutes for 3 CPUs")
	})
}

func TestWarningsAreFoundInTheSavedState(t *testing.T) {
	eachRecording(t, func(t *testing.T, read func(string) string) {
		jobs, _, err := parseJobs(read("jobs.txt"), recordedDelimiter)
		require.NoError(t, err)
		state := []byte(read("job_state"))
		for i, want := range [][]time.Duration{{10 * time.Minute}, nil} {
			warnings, found := findWarnings(state, jobs[i].span())
			assert.True(t, found)
			assert.Equal(t, want, warnings)
		}
		_, found := findWarnings(state[:100], jobs[0].span())
		assert.False(t, found)
	})
}
