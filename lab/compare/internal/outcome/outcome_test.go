package outcome

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recorded(t *testing.T) string {
	text, err := os.ReadFile("testdata/starts-26.05.txt")
	require.NoError(t, err)
	return string(text)
}

// edited is the recorded job, with pairs of old and new text.
func edited(t *testing.T, edits ...string) Outcome {
	o, err := Read(Job{Shown: strings.NewReplacer(edits...).Replace(recorded(t))})
	require.NoError(t, err)
	return o
}

func TestEveryFieldCountsButThoseThatVary(t *testing.T) {
	var unseen []string
	for _, field := range regexp.MustCompile(` ([\w:/]+)=\S*`).FindAllStringSubmatch(recorded(t), -1) {
		if !(Pair{edited(t), edited(t, field[0], " "+field[1]+"=2030-01-01T00:00:00")}).Differs() {
			unseen = append(unseen, field[1])
		}
	}
	// A job that starts has no reason.
	assert.Equal(t, strings.Fields("Reason RunTime SubmitTime AccrueTime StartTime EndTime LastSchedEval Scheduler AllocNode:Sid"), unseen)
	assert.Equal(t, []Field{{"Unheard", "", "of"}}, Pair{edited(t), edited(t, "Nice=0", "Nice=0 Unheard=of")}.Fields())
}

func TestWhatDependsOnTheMomentIsNoDifference(t *testing.T) {
	deadline := func(at string) []string { return []string{"Deadline=N/A", "Deadline=2027-01-01T" + at} }
	later := []string{"201", "345", "(0)", "(1002)", "01:48:0", "01:53:0", "UNLIMITED", "365-00:00:00"}
	assert.False(t, Pair{edited(t), edited(t, later...)}.Differs())
	assert.False(t, Pair{edited(t, deadline("02:48:03")...), edited(t, append(deadline("02:53:02"), later...)...)}.Differs())
	assert.Equal(t, []Field{{"Deadline", "now+60minutes", "now+65minutes"}}, Pair{edited(t, deadline("02:48:03")...), edited(t, deadline("02:53:03")...)}.Fields())
}

func TestHowAVersionPrintsIsNoDifference(t *testing.T) {
	const today = "OverSubscribe=NO Exclusive=NO"
	differs := func(old, next string) bool {
		pair := Pair{edited(t, today, "OverSubscribe="+old, "StdErr=", "StdErr=/shared/slurm-201.out"), edited(t, today, next)}
		DropUnshared([]Pair{pair})
		return pair.Differs()
	}
	alike := map[string]string{"OK": today, "NO": "OverSubscribe=NO Exclusive=NODE", "USER": "OverSubscribe=NO Exclusive=USER", "YES": "OverSubscribe=YES Exclusive=NO"}
	for old := range alike {
		for meaning, next := range alike {
			assert.Equal(t, old != meaning, differs(old, next), "%s and %s", old, next)
		}
	}
}

func TestValuesReadAsInSqueue(t *testing.T) {
	for shown, want := range map[string]string{"00:01:00": "1:00", "00:30:00": "30:00", "01:00:00": "1:00:00", "10:00:00": "10:00:00", "1365-00:00:00": "1365-00:00:00"} {
		assert.Equal(t, want, edited(t, "UNLIMITED", shown).TimeLimit)
	}
	assert.Equal(t, "billing=1,cpu=1,mem=1G,node=1,feature=a&b", edited(t, "Features=(null)", "Features=a&b").Resources)
}

func TestUsersTextIsNoField(t *testing.T) {
	named := edited(t, "JobName=wrap", "JobName=a QOS=b RunTime=1")
	assert.Equal(t, [2]string{"normal", "a QOS=b RunTime=1"}, [2]string{named.QOS, named.Rest["JobName"]})
	commented := func(text string) Outcome { return edited(t, "   StdErr=", "   Comment=a\n"+text+"\n   StdErr=") }
	assert.True(t, Pair{commented("b"), commented("c")}.Differs())
}

func TestSizesHaveOneUnit(t *testing.T) {
	assert.Equal(t, []Field{{"MinMemoryCPU", "1024M", "1536M"}}, Pair{edited(t), edited(t, "CPU=1G", "CPU=1.50G")}.Fields())
	assert.Equal(t, "cpu=2,mem=2097152M,gres/gpumem=1G", InMiB("cpu=2,mem=2T,gres/gpumem=1G"))
}
