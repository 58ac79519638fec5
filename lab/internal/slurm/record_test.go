package slurm

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkRecordedRecords(t *testing.T, run Run) {
	list, err := NewClient(run).Records(t.Context())
	require.NoError(t, err)
	find := func(jobID, step string) Record {
		for _, record := range list {
			if record.JobID == jobID && record.Step == step {
				return record
			}
		}
		require.Failf(t, "no such record", "job %s, step %q", jobID, step)
		return Record{}
	}

	ok := find("1", "")
	assert.WithinRange(t, ok.Start, ok.Submit, ok.Submit.Add(time.Minute))
	assert.Positive(t, ok.Elapsed)
	assert.Equal(t, Record{
		JobID: "1", Name: "ok", User: "alice", Account: "physics", Partition: "main", QOS: "normal",
		State: Completed, Nodes: []string{"node1", "node2"},
		Submit: ok.Submit, Start: ok.Start, End: ok.End, Elapsed: ok.End.Sub(ok.Start), Fields: ok.Fields,
	}, ok)
	assert.Equal(t, "step", find("1", "0").Name)
	assert.Equal(t, 3, find("2", "").ExitCode)
	assert.Equal(t, 9, find("3", "batch").Signal)

	running := find("4", "")
	assert.Equal(t, Running, running.State)
	assert.Zero(t, running.End)
	assert.Contains(t, running.Fields.Get("AllocTRES"), "gres/gpu=1")

	assert.Equal(t, Cancelled, find("5", "").State)
	assert.Equal(t, "CANCELLED by 0", find("5", "").Fields.Get("State"))

	odd := find("8", "")
	assert.Equal(t, oddText, odd.Name)
	assert.Equal(t, oddText, odd.Fields.Get("Comment"))
	assert.Equal(t, "/shared/"+oddText, odd.Fields.Get("WorkDir"))
	assert.Equal(t, Completed, find("13_2", "batch").State)
}

func checkRecordedRecordsByID(t *testing.T, run Run) {
	for ids, want := range map[string][]string{
		"6":    {"6. REQUEUED", "6.batch CANCELLED", "6. PENDING"},
		"7 12": {"7. PENDING", "12_[1-100:3%2]. PENDING"},
		"13_1": {"13_1. COMPLETED", "13_1.batch COMPLETED"},
		"99":   nil,
	} {
		records, err := NewClient(run).Records(t.Context(), strings.Fields(ids)...)
		require.NoError(t, err, ids)
		var got []string
		for _, record := range records {
			got = append(got, record.JobID+"."+record.Step+" "+string(record.State))
		}
		assert.Equal(t, want, got, ids)
	}
}

func FuzzReadRecords(f *testing.F) {
	for _, out := range recordedOutputs(f, "--delimiter="+delimiterMark+" --jobs") {
		f.Add(out)
	}
	f.Fuzz(func(t *testing.T, out string) {
		if records, err := NewClient(answering(out)).Records(t.Context()); err == nil && len(records) > 0 {
			assert.Equal(t, strings.Count(out, delimiterMark), (len(records)+1)*len(records[0].Fields))
		}
	})
}
