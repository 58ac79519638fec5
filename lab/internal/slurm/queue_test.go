package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recordedJobsByID(t *testing.T, run Run) map[string]Job {
	t.Helper()
	jobs, err := NewClient(run).Jobs(t.Context())
	require.NoError(t, err)
	out, err := run(t.Context(), "sinfo", "-V")
	require.NoError(t, err)
	version, err := ParseVersion(string(out))
	require.NoError(t, err)
	require.NoError(t, NewClient(run).FillOutputPaths(t.Context(), version, jobs))
	byID := map[string]Job{}
	for _, job := range jobs {
		byID[job.ID] = job
	}
	require.Len(t, jobs, 15)
	require.Len(t, byID, 15)
	return byID
}

func checkRecordedJobs(t *testing.T, run Run) {
	jobs := recordedJobsByID(t, run)

	ok := jobs["1"]
	assert.WithinRange(t, ok.Start, ok.Submit, ok.Submit.Add(time.Minute))
	assert.WithinRange(t, ok.End, ok.Start.Add(time.Second), ok.Start.Add(time.Minute))
	assert.Equal(t, Job{
		ID: "1", Name: "ok", User: "alice", Account: "physics", Partition: "main",
		State: Completed, Nodes: []string{"node1", "node2"},
		Stdout: "/shared/slurm-1.out", Stderr: "/shared/slurm-1.out", WorkDir: "/shared",
		Submit: ok.Submit, Start: ok.Start, End: ok.End, Fields: ok.Fields,
	}, ok)

	failed, killed := jobs["2"], jobs["3"]
	assert.Equal(t, Failed, failed.State)
	assert.Equal(t, "NonZeroExitCode", failed.Reason)
	assert.Equal(t, [2]int{3, 0}, [2]int{failed.ExitCode, failed.Signal})
	assert.Equal(t, [2]int{0, 9}, [2]int{killed.ExitCode, killed.Signal})

	running := jobs["4"]
	assert.Equal(t, Running, running.State)
	assert.NotZero(t, running.Start)
	assert.Zero(t, running.End, "the end of its time limit is only a forecast")
	assert.Equal(t, "1:00:00", running.Fields.Get("timelimit"))
	assert.Contains(t, running.Fields.Get("tres-alloc"), "gres/gpu=1")

	assert.Equal(t, Cancelled, jobs["5"].State)
	assert.Equal(t, "secret", jobs["5"].Partition)
	assert.Equal(t, 1, jobs["6"].Restarts)
	assert.Zero(t, jobs["6"].Start, "a pending job's start is only a forecast")
	assert.Equal(t, "JobHeldUser", jobs["7"].Reason)
	assert.Empty(t, jobs["7"].Nodes)

	assert.Equal(t, oddText, jobs["8"].Name)
	assert.Equal(t, oddText, jobs["8"].Fields.Get("Comment"))
	assert.Equal(t, "/shared/"+oddText, jobs["8"].WorkDir)
	assert.Equal(t, "None", jobs["9"].Name)

	assert.Equal(t, "12", jobs["12_[1-100:3%2]"].ArrayID)
	assert.Equal(t, "13", jobs["13_1"].ArrayID)
}

func checkRecordedOutputPaths(t *testing.T, run Run) {
	jobs := recordedJobsByID(t, run)
	assert.Equal(t, "/shared/slurm-7.out", jobs["7"].Stdout, "a held job")
	assert.Equal(t, "/shared/slurm-12_%a.out", jobs["12_[1-100:3%2]"].Stdout, "a range of tasks")
	assert.Empty(t, jobs["11"].Stdout, "srun's job")

	paths := map[string]bool{}
	for _, job := range jobs {
		if job.Stdout != "" && (job.State != Pending || job.Restarts > 0) {
			paths[job.Stdout], paths[job.Stderr] = true, true
		}
	}
	out, err := run(t.Context(), "find", "/shared", "-type", "f", "-print0")
	require.NoError(t, err)
	written := map[string]bool{}
	for path := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		written[path] = true
	}
	assert.Equal(t, written, paths)
}

func checkRecordedJobsByID(t *testing.T, run Run) {
	for ids, want := range map[string][]string{
		"5":      {"5"},
		"13":     {"13_0", "13_1", "13_2"},
		"13_1":   {"13_1"},
		"12_100": {"12_100"},
		"2 99 4": {"2", "4"},
		"99":     nil,
		"98 99":  nil,
		"13_7":   nil,
	} {
		jobs, err := NewClient(run).Jobs(t.Context(), strings.Fields(ids)...)
		require.NoError(t, err, ids)
		var got []string
		for _, job := range jobs {
			got = append(got, job.ID)
		}
		assert.Equal(t, want, got, ids)
	}
}

func checkRecordedJobStates(t *testing.T, run Run) {
	states, err := NewClient(run).readJobStates(t.Context())
	require.NoError(t, err)
	assert.Len(t, states, 11+34+3)
	assert.Subset(t, states, []JobStatus{
		{ID: "1", State: Completed, Nodes: []string{"node1", "node2"}},
		{ID: "4", State: Running, Nodes: []string{"gpu1"}},
		{ID: "5", State: Cancelled, Nodes: []string{"node2"}},
		{ID: "7", State: Pending, Reason: "JobHeldUser"},
		{ID: "12_1", ArrayID: "12", State: Pending, Reason: "JobHeldUser"},
		{ID: "12_100", ArrayID: "12", State: Pending, Reason: "JobHeldUser"},
	})
}

func TestJobStateFinal(t *testing.T) {
	for _, state := range []JobState{Completed, Cancelled, Failed, Timeout, NodeFail, OutOfMemory, Preempted, BootFail, Deadline} {
		assert.True(t, state.Final(), state)
	}
	for _, state := range []JobState{Pending, Configuring, Running, Suspended, Completing, Requeued, "REQUEUE_HOLD", ""} {
		assert.False(t, state.Final(), state)
	}
}

func TestReadersRefuseBadJobIDs(t *testing.T) {
	for _, id := range []string{"", "0", "1,2", "--help", "1\n", "12_", "1+", "1+1_2", "99999999999"} {
		_, err := NewClient(answering("")).Jobs(t.Context(), id)
		require.ErrorContains(t, err, fmt.Sprintf("%q is not a job ID", id))
		_, err = NewClient(answering("")).Records(t.Context(), id)
		require.ErrorContains(t, err, fmt.Sprintf("%q is not a job ID", id))
	}
}

func TestAnOutageIsNotAnUnknownJob(t *testing.T) {
	outage := errors.New("slurm_load_jobs error: Unable to contact slurm controller (connect failure)")
	_, err := NewClient(func(context.Context, ...string) ([]byte, error) { return nil, outage }).Jobs(t.Context(), "1")
	require.ErrorIs(t, err, outage)
}

func FuzzReadJobs(f *testing.F) {
	for _, out := range recordedOutputs(f, "squeue") {
		f.Add(out)
	}
	f.Fuzz(func(t *testing.T, out string) {
		if jobs, err := NewClient(answering(out)).Jobs(t.Context()); err == nil {
			assert.Len(t, jobs, strings.Count(out, delimiterMark)/len(jobColumns))
		}
		if states, err := NewClient(answering(out)).readJobStates(t.Context()); err == nil {
			assert.GreaterOrEqual(t, len(states), strings.Count(out, delimiterMark)/len(jobStatusColumns))
		}
	})
}

// BenchmarkReadJobs reports the time for one job, which should be about the same at each size.
func BenchmarkReadJobs(b *testing.B) {
	row := recordedOutputs(b, "--jobs=12_100")
	for _, count := range []int{500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			run := answering(strings.Repeat(row[0], count))
			for b.Loop() {
				jobs, err := NewClient(run).Jobs(b.Context())
				require.NoError(b, err)
				require.Len(b, jobs, count)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/job")
		})
	}
}
