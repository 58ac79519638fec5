package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

func cleanRun(jobs int, calls ...string) (clean trace.Trace) {
	for _, call := range calls {
		clean.Calls = append(clean.Calls, trace.Call{Argv: strings.Fields(call)})
	}
	for range jobs {
		clean.Jobs = append(clean.Jobs, trace.Job{Script: "#!/bin/sh", Parts: []trace.Part{{State: slurm.Completed, Ran: new(trace.Span)}}})
	}
	return clean
}

var twoJobs = cleanRun(2, "sbatch --version", "sh5util -j 1", "sbatch a.sh", "squeue -j 1", "squeue -j 1", "squeue -j 1", "sacct -j 1",
	"sbatch b.sh", "squeue -j 2", "squeue -j 2", "squeue --me", "sacct -j 2")

func TestPollsAreOnePointAndAreCountedFromTheirSubmission(t *testing.T) {
	assert.Equal(t, `restart at sbatch 1
restart at squeue 1
restart at squeue 3 after sbatch 2
restart at sbatch 2
restart at squeue 1 after sbatch 2`, faults.Join(Singles(twoJobs, []faults.Kind{faults.Restart}), "\n"))
}

func TestEveryKindHasATurnFirst(t *testing.T) {
	singles := Singles(twoJobs, faults.Kinds())
	var first []faults.Kind
	for _, f := range singles[:len(faults.Kinds())] {
		first = append(first, f.Kind)
	}
	assert.Equal(t, faults.Kinds(), first)
	for _, f := range singles {
		_, err := faults.Parse("single", f.String())
		assert.NoError(t, err)
	}
	assert.Contains(t, faults.Join(singles, "\n"), "forgotten at job 2 end")
	assert.Contains(t, faults.Join(singles, "\n"), "accounting-down at sacct 1 for 30s")
}

func TestAToolThatNeverAsksAccountingIsSparedItsFaults(t *testing.T) {
	assert.Empty(t, Singles(cleanRun(1, "sbatch a.sh", "squeue"), []faults.Kind{faults.AccountingDown, faults.AccountingLags}))
}

func TestCombinationsFollowTheSeedAndCanBeStored(t *testing.T) {
	singles := Singles(twoJobs, faults.Kinds())
	cases := Combinations(singles, 7, 300)
	require.Len(t, cases, 300)
	assert.Equal(t, cases[:20], Combinations(singles, 7, 20))
	assert.NotEqual(t, cases[:20], Combinations(singles, 8, 20))
	seen := map[string]bool{}
	for _, c := range cases {
		_, err := faults.Parse("case", faults.Join(c, "\n"))
		assert.NoError(t, err)
		assert.Greater(t, len(c), 1)
		assert.False(t, seen[c.key()], c)
		seen[c.key()] = true
	}
}

func TestCombinationsMeetARetryAndRunOut(t *testing.T) {
	var texts []string
	for _, c := range Combinations(Singles(cleanRun(0, "sbatch a.sh"), []faults.Kind{faults.LostReply}), 1, 50) {
		texts = append(texts, faults.Join(c, ", "))
	}
	assert.ElementsMatch(t, []string{
		"lost-reply at sbatch 1, lost-reply at sbatch 2", "lost-reply at sbatch 1, lost-reply at sbatch 2, lost-reply at sbatch 3",
	}, texts)
}

func TestShrinkFindsTheFewest(t *testing.T) {
	all := Case(Singles(twoJobs, faults.Kinds())[:3])
	for _, needed := range []Case{all[:1], all[2:], {all[0], all[2]}, all[1:], all} {
		smallest, err := Shrink(all, []Case{all[1:2]}, func(c Case) (bool, error) {
			assert.NotEqual(t, all[1:2], c, "it is known to pass")
			return !slices.ContainsFunc(needed, func(f faults.Fault) bool { return !slices.Contains(c, f) }), nil
		})
		require.NoError(t, err)
		assert.Equal(t, needed, smallest)
	}
}
