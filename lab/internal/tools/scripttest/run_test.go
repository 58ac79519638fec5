package scripttest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// The scripts share one lab, which the command line would not let them do.
func TestEveryCheckCanFail(t *testing.T) {
	ctx := labtest.Context(t)
	c, err := lab.Start(ctx, lab.Config{Compact: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	run := func(text string, timeout time.Duration) Result {
		script, err := load(t, text)
		require.NoError(t, err)
		result := Result{Verdict: Passed}
		if err := script.runIn(ctx, c, Options{Timeout: timeout}, &result); err != nil {
			result.fail(err)
		}
		return result
	}

	for text, want := range map[string]string{
		"! exec true":                           "a.txtar:1: true succeeded",
		"! exec no-such-program":                "command not found",
		"exec echo a\nexec true\nstdout a":      "a.txtar:3: no match",
		"exists nothing":                        "/shared/nothing does not exist",
		"! exists /etc":                         "/etc exists",
		"grep nobody-here /etc/passwd":          "no match",
		"! grep ^root /etc/passwd":              "unexpected match",
		"! grep x nothing":                      "does not exist",
		"grep -count=2 ^root /etc/passwd":       "1 matches",
		"cmp /etc/passwd /etc/group":            "differ",
		"! cmp stdout stderr":                   "do not differ",
		"user mallory":                          `no user "mallory"`,
		"wait-job COMPLETED":                    "no job to wait for",
		"wait-node node1 DRAINED":               "is not one of",
		"wait-for x no-such-program":            "command not found",
		"sbatch --wrap false\nwait-job TIMEOUT": "is FAILED",
	} {
		result := run(text, time.Minute)
		assert.Equal(t, Failed, result.Verdict, text)
		assert.Contains(t, result.Log, want, text)
	}

	assert.Equal(t, Result{Verdict: Skipped, Message: "not today"}, run("skip 'not today'\nexec false", time.Minute))
	assert.Contains(t, run("! exec sleep 600", time.Millisecond).Message, "see --timeout")
	died := run("user root\non node1\nexec pkill -KILL -x slurmd\nwait-for never true", time.Minute)
	assert.Contains(t, died.Message, "slurmd on node1 was killed")
}
