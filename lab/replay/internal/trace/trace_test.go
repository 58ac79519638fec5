package trace

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) *Trace {
	t.Helper()
	trace, err := Read("jobs", strings.NewReader(text))
	require.NoError(t, err)
	return trace
}

func recorded(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	// A comment that holds the delimiter, just before the constraints, is taken for a part of those.
	return strings.ReplaceAll(string(text), "d|e", "d e")
}

// testdata/record.sh says how the files were made.
func TestEveryFormOfSacctReadsAlike(t *testing.T) {
	all := recorded(t, "all.txt")
	want := read(t, all)
	var ids []string
	for _, j := range want.Jobs {
		ids = append(ids, j.ID)
	}
	require.ElementsMatch(t, strings.Fields("1 2 3_1 3_2"), ids)
	assert.True(t, want.HasStarts)
	first, second := want.Jobs[0], want.Jobs[1]
	assert.Equal(t, Job{
		ID: "1", User: "root", Account: "root", Partition: "main", QOS: "normal", Start: first.Start, End: first.Start + first.Run, Run: first.Run,
		Limit: 90, CPUs: 2, Nodes: 1, ExactNodes: true, Memory: 1536, Resources: "gres/gpu:a100=1", Name: "a|b,c", Features: "x|y",
	}, first)
	assert.Equal(t, []any{"node", int64(2), int64(unlimited)}, []any{second.Exclusive, second.Nodes, second.Limit})

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(all))
	require.NoError(t, packer.Close())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(all, "\n", "\r\n"))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"steps, -p and seconds since 1970": recorded(t, "steps.txt"), "commas": recorded(t, "commas.txt"), "a long delimiter": recorded(t, "long.txt"),
		"gzip": packed.String(), "PowerShell's": wide, "a prompt above": "$ sacct -aXP -o ALL\n\n" + all, "twice": all + all,
	} {
		assert.Equal(t, want.Jobs, read(t, text).Jobs, name)
	}
}

func TestWhatAJobAsksFor(t *testing.T) {
	for columns, want := range map[string]Job{
		"ReqCPUS|ReqNodes|NNodes|ReqMem|ReqGRES\n8|2|2|2Gc|gpu:v100:2":            {CPUs: 8, Nodes: 2, ExactNodes: true, Memory: 16384, Resources: "gres/gpu:v100=4"},
		"NCPUS|NNodes|ReqMem|TimelimitRaw\n2K|1K|500Mn|Partition_Limit":           {CPUs: 2048, Nodes: 1024, ExactNodes: true, Memory: 512000},
		"ReqTRES|AllocTRES\ncpu=100,node=1,license/x=2,billing=9|cpu=100,node=3":  {CPUs: 100, Nodes: 1, Resources: "license/x=2"},
		"ReqTRES|AllocTRES\ncpu=1,node=1|cpu=32,node=1":                           {CPUs: 32, Nodes: 1, ExactNodes: true},
		"ReqTRES|AllocTRES|Exclusive\ncpu=1,node=1|cpu=2,node=1|NO":               {CPUs: 1, Nodes: 1, ExactNodes: true},
		"ReqTRES|Timelimit\ncpu=1,mem=182.62G,gres/gpu=3,gres/gpu:a=1|1-00:00:00": {CPUs: 1, Nodes: 1, ExactNodes: true, Memory: 186997, Limit: 1440, Resources: "gres/gpu:a=1,gres/gpu=2"},
	} {
		names, cells, _ := strings.Cut(columns, "\n")
		want.ID, want.User, want.Start, want.End, want.Run = "7", "ann", None, None, 61
		assert.Equal(t, want, read(t, "JobID|User|Submit|Elapsed|"+names+"\n7|ann|2026-03-02 08:00:00|01:01|"+cells).Jobs[0], columns)
	}
}

func TestARequeuedJobIsOneAndAReusedIDIsTwo(t *testing.T) {
	trace := read(t, `JobID|User|State|Submit|Start|End|NCPUS
7|ann|PREEMPTED|1772438400|1772438410|1772438500|1
7|ann|COMPLETED|1772438500|1772438700|1772439000|1
7|raj|RUNNING|1772438800|1772438900|Unknown|1
`)
	var times [][3]int64
	for _, j := range trace.Jobs {
		times = append(times, [3]int64{j.Submit, j.Start, j.Run})
	}
	assert.Equal(t, [][3]int64{{0, 300, 300}, {400, 500, 100}}, times)
}

func TestWaitingTasksKeepTheirArraysLimit(t *testing.T) {
	var got []any
	for _, j := range read(t, "JobID|User|State|Submit|End|Elapsed|NCPUS\n7_[1,3-4%2]|ann|CANCELLED by 5|1772438400|1772438500|00:00:00|1").Jobs {
		got = append(got, j.ID, int(j.Eligible), int(j.End))
	}
	assert.Equal(t, []any{"7_1", 0, 100, "7_3", 0, 100, "7_4", None, 100}, got)
}

func TestStandardWorkloadFormat(t *testing.T) {
	trace := read(t, `; UnixStartTime: 1000000000
;
  2  50  5  100  4 -1 -1   8 130 2048 1  3  2 -1 1 -1 -1 -1
  1  20 40   -1 -1 -1 -1   2  -1   -1 5 -1 -1 -1 1 -1 -1 -1
`)
	assert.Equal(t, time.Unix(1000000020, 0).UTC(), trace.Began)
	assert.Equal(t, []Job{
		{ID: "1", User: "user", Start: None, End: 40, Run: None, CPUs: 2},
		{ID: "2", User: "user3", Account: "group2", Submit: 30, Eligible: 30, Start: 35, End: 135, Run: 100, Limit: 3, CPUs: 8, Memory: 16},
	}, trace.Jobs)
	assert.Contains(t, trace.Notes, "jobs with no requested time, which have their partition's default, and backfill plans with that: 1")
}

func TestABadTraceIsRefusedByName(t *testing.T) {
	const header, good = "JobID|User|Submit|Elapsed|NCPUS|JobName\n", "1|ann|2026-03-02T08:00:00|00:01:00|1|x\n"
	for text, want := range map[string]string{
		"":                       "the file is empty",
		header:                   "it has no jobs",
		good:                     "jobs:1: no line names the columns. Save the output of `sacct -P` without -n",
		"JobID|User|NCPUS\n":     "jobs:1: there is no column Submit, and no column Elapsed",
		"  JobID  User  State\n": "run sacct again with -P",
		header + good + "2|ann|Ystday 08:00|00:01:00|1|x\n":                               `jobs:3: "Ystday 08:00" in the column Submit is not a date and time`,
		header + "2|ann|2026-03-02T08:00:00|soon|1|x\n":                                   `jobs:2: "soon" in the column Elapsed`,
		header + "2|ann|2026-03-02T08:00:00|00:01:00|1.5|x\n":                             `jobs:2: "1.5" in the column NCPUS`,
		header + "2|ann|2026-03\n" + good:                                                 "jobs:2: the line has 3 columns, and the header has 6",
		header + "2||2026-03-02T08:00:00|00:01:00|1|x\n":                                  "jobs:2: the job 2 has no User",
		header + good + "2|ann|1971-01-01T00:00:00|00:01:00|1|x\n":                        "more than 20 years apart",
		header + "2_[0-3000000]|ann|2026-03-02T08:00:00|00:00:00|1|x\n":                   "up to 2000000 array tasks",
		"Cluster|" + header + "a|" + good + "b|" + good:                                   `jobs:3: the trace has jobs of the clusters "a" and "b"`,
		"JobID|JobName|User|Comment|Submit|Elapsed|NCPUS\n1|a|b|c|d|1772438400|00:01|1\n": "jobs:2: the line can be read in two ways, which differ in the column User",
		"; a comment\n1 2 3\n":                                                            "jobs:2: a line of the Standard Workload Format has 18 numbers",
		"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03":                                        "unexpected EOF",
	} {
		_, err := Read("jobs", strings.NewReader(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("JobID|User|Submit|Start|End|ReqTRES|JobName\n1_[1-3%2]|ann|1772438400|None|Unknown|cpu=1|a|b\n")
	f.Add("1 20 40 -1 -1 -1 -1 2 -1 -1 5 -1 -1 -1 1 -1 -1 -1")
	f.Fuzz(func(t *testing.T, text string) {
		if trace, err := Read("jobs", strings.NewReader(text)); err == nil {
			for _, j := range trace.Jobs {
				require.True(t, j.CPUs > 0 && j.Submit >= 0 && (j.Run >= 0 || j.End >= j.Submit), "%+v", j)
			}
		}
	})
}
