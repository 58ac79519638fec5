package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

func restarts(t *testing.T) []faults.Fault {
	file, err := faults.Parse("faults", "restart at sbatch 1\nrestart at squeue 1\nrestart at squeue 2")
	require.NoError(t, err)
	return file.Faults
}

func TestAPassClaimsOnlyWhatWasTried(t *testing.T) {
	list := restarts(t)
	s := Search{
		Clean: new(Run), Plans: []Plan{{Kind: faults.Restart, Faults: list}, {Kind: faults.Failover, WhyNone: "it was not chosen"}},
		Runs: []Run{{Faults: list[:1]}, {Faults: list[1:2], Missed: list[1:2]}},
	}
	summary := s.String()
	assert.Regexp(t, `(?m)^restart +1 +0 +1 +1\nfailover +- +- +- +it was not chosen\ncombinations .* did not come to them$`, summary)
	assert.Contains(t, summary, "it never met restart at squeue 1\n")
	assert.Contains(t, summary, "Passed: it survived 1 of 2 runs, and in the other 1 a fault never came. Single faults that were not tried: 1")
}

func TestThePageShowsTheFailingRunAsTextWithNoSecret(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", "wobbly-Kettle-4711")
	list := restarts(t)[:1]
	failed := Run{Faults: list, Failures: []string{"jobs were left behind: 1 (<b>\nrestart at sinfo 1)"}, Output: "<script>wobbly-Kettle-4711", Trace: trace.Trace{
		Took:    10 * time.Second,
		Calls:   []trace.Call{{Span: trace.Span{From: time.Second, To: 3 * time.Second}, Argv: []string{"sbatch", "--comment=wobbly-Kettle-4711"}, Code: 1}},
		Strikes: []trace.Strike{{Span: trace.Span{From: 5 * time.Second, To: 6 * time.Second}, Fault: list[0]}},
		Jobs:    []trace.Job{{Name: "<b>name", Parts: []trace.Part{{ID: "1", State: "COMPLETED", Ran: &trace.Span{From: 8 * time.Second, To: time.Minute}}}}},
	}}
	s := Search{Command: []string{"tool"}, Clean: &Run{Output: "clean output"}, Finding: &Finding{Run: failed}}
	page, err := s.Page()
	require.NoError(t, err)
	for _, part := range []string{
		`bar failed" style="left: 10%; width: 20%"`, `bar fault" style="left: 50%; width: 10%"`, `bar survived" style="left: 80%; width: 20%"`, "&lt;script&gt;[redacted]",
	} {
		assert.Contains(t, string(page), part)
	}
	for _, part := range []string{"Kettle", "<b>name", "clean output"} {
		assert.NotContains(t, string(page), part)
	}

	stored, err := faults.Parse("faults.txt", s.Finding.File(faults.Clean{Took: time.Second}))
	require.NoError(t, err)
	assert.Equal(t, faults.File{Faults: list, Clean: &faults.Clean{Took: time.Second}}, stored)
}
