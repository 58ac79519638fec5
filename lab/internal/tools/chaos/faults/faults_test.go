package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func call(command string, n int) Moment { return Moment{Call: Call{command, n}} }

var firstFormat = File{
	Clean: &Clean{Took: 65 * time.Second, Repeated: 2, Left: 1},
	Faults: []Fault{
		{LostRequest, call("sbatch", 1), 0},
		{LostRequest, Moment{Call: Call{"squeue", 2}, After: Call{"sbatch", 3}}, 30 * time.Second},
		{LostReply, call("scancel", 1), 0},
		{AccountingDown, call("sacct", 4), 2 * time.Minute},
		{AccountingLags, call("sbatch", 1), 0},
		{AccountingLags, Moment{Job: 2, Event: Start}, 90 * time.Second},
		{SlowReply, call("sacctmgr", 1), 8 * time.Second},
		{Restart, call("scontrol", 12), 0},
		{Forgotten, Moment{Job: 1, Event: End}, 0},
		{Preempted, Moment{Job: 2, Event: Start}, 0},
		{NodeLost, Moment{Job: 3, Event: End}, 0},
		{LongWait, call("srun", 1), 0},
		{Failover, call("sinfo", 1), 0},
	},
}

func TestAStoredFileKeepsItsMeaning(t *testing.T) {
	file, err := Read("testdata/first-format.txt")
	require.NoError(t, err)
	assert.Equal(t, firstFormat, file)

	var usual []time.Duration
	for _, kind := range []Kind{LostRequest, LostReply, AccountingDown, AccountingLags, SlowReply, LongWait} {
		usual = append(usual, Fault{Kind: kind}.Length()/time.Second)
	}
	assert.Equal(t, []time.Duration{0, 0, 0, 30, 3, 10}, usual)

	again, err := Parse("written", file.String())
	require.NoError(t, err)
	assert.Equal(t, file, again)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	text := firstFormat.String()
	for name, saved := range map[string]string{
		"Windows":  "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"capitals": strings.ToUpper(text),
		"blanks":   "  " + strings.NewReplacer(" ", " \t\u00a0", "\n", " \n\n ").Replace(text),
	} {
		path := filepath.Join(t.TempDir(), "faults.txt")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		file, err := Read(path)
		require.NoError(t, err, name)
		assert.Equal(t, firstFormat, file, name)
	}
}

func TestABadLineIsRefusedWithItsNumber(t *testing.T) {
	for line, cause := range map[string]string{
		"lost-repy at sbatch 2":                     `"lost-repy" is no kind of fault: choose from lost-request, `,
		"lost-reply sbatch 2":                       "is not like",
		"lost-reply at sbatch":                      "is not like",
		"preempted at job 2":                        "is not like",
		"lost-reply at sbatch 2 now":                "is not like",
		"lost-reply at qsub 2":                      `"qsub" is none of Slurm's commands`,
		"lost-reply at sbatch 0":                    `"0" is not a count`,
		"lost-reply at squeue 1 after sbatch x":     `"x" is not a count`,
		"preempted at job 99999999999999999999 end": "is not a count",
		"lost-reply at sacct 1":                     "lost-reply cannot come at sacct 1: it needs a call to the controller",
		"forgotten at job 1 start":                  "it needs a job's end",
		"restart at squeue 1 for 5s":                `restart takes no "for"`,
		"slow-reply at squeue 1 for 5":              `"5" is not a time`,
		"slow-reply at squeue 1 for 1.5s":           "whole seconds",
		"slow-reply at squeue 1 for 2h":             "to 1h",
		"restart at sbatch 1":                       `an earlier line has "lost-reply at sbatch 1"`,
		"# clean run: fine":                         "this comment is read",
	} {
		_, err := Parse("f.txt", "# first\nlost-reply at sbatch 1\n"+line+"\n")
		require.Error(t, err, line)
		assert.True(t, strings.HasPrefix(err.Error(), "f.txt:3: "), err)
		assert.Contains(t, err.Error(), cause)
	}
	_, err := Parse("f.txt", "# nothing\n")
	assert.ErrorContains(t, err, "f.txt has no fault")
}

func TestAMomentComesAtOneCall(t *testing.T) {
	calls := strings.Fields("squeue sbatch squeue squeue sbatch sacct squeue sbatch squeue")
	for moment, want := range map[Moment][]int{
		call("sbatch", 2): {4},
		call("squeue", 1): {0},
		call("sacct", 2):  nil,
		{Call: Call{"squeue", 1}, After: Call{"sbatch", 2}}: {6},
		{Call: Call{"squeue", 3}, After: Call{"sbatch", 1}}: {6},
		{Call: Call{"sbatch", 1}, After: Call{"sbatch", 1}}: {4},
		{Call: Call{"squeue", 1}, After: Call{"sbatch", 4}}: nil,
		{Job: 1, Event: Start}:                              nil,
	} {
		var came []int
		for i := range calls {
			if moment.IsLastOf(calls[:i+1]) {
				came = append(came, i)
			}
		}
		assert.Equal(t, want, came, "%s", moment)
	}
}

func TestCleanRunsThatDifferGiveNoCountOfJobs(t *testing.T) {
	first := Clean{Took: time.Second, Repeated: 2, Jobs: 3}
	assert.Equal(t, Clean{Took: time.Minute, Repeated: 2, Left: 1, Jobs: 3}, first.With(Clean{Took: time.Minute, Left: 1, Jobs: 3}))
	assert.Zero(t, first.With(Clean{Jobs: 4}).With(first).Jobs)
}
