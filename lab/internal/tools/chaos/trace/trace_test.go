package trace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

func job(id, name, script string, states ...slurm.JobState) Job {
	j := Job{ID: id, Name: name, Script: script}
	for _, state := range states {
		j.Parts = append(j.Parts, Part{State: state})
	}
	return j
}

func TestHarm(t *testing.T) {
	done := job("1", "a", "work", slurm.Completed)
	left := job("2", "b", "other", slurm.Pending)
	left.Unended, left.Left = true, true
	withArguments := job("2", "a", "work", slurm.Completed)
	withArguments.Arguments = "part 2"
	const twice = "the same work was submitted twice: job 2 repeats job 1"
	for name, c := range map[string]struct {
		jobs  []Job
		clean *faults.Clean
		want  []string
	}{
		"a second job that is yet to run": {[]Job{done, job("2", "a", "work", slurm.Pending)}, &faults.Clean{}, []string{twice}},
		"under a new name":                {[]Job{done, job("2", "retry", "work", slurm.Completed)}, &faults.Clean{}, []string{twice}},
		"with new made-up words": {[]Job{
			job("1", "a", "run /tmp/tmpab_1cd2e 0a1b2c3d-1111-2222-3333-444455556666", slurm.Completed),
			job("2", "a", "run /tmp/tmpzz99xx88 ffffffff-aaaa-bbbb-cccc-ddddeeeeffff", slurm.Completed),
		}, &faults.Clean{}, []string{twice}},
		"after a requeue":          {[]Job{job("1", "a", "work", slurm.Requeued, slurm.Pending), job("2", "a", "work", slurm.Running)}, &faults.Clean{}, []string{twice}},
		"other arguments":          {[]Job{done, withArguments}, &faults.Clean{}, nil},
		"other work":               {[]Job{job("1", "a", "part 1", slurm.Completed), job("2", "a", "part 2", slurm.Completed)}, &faults.Clean{}, nil},
		"the first was lost":       {[]Job{job("1", "a", "work", slurm.NodeFail), job("2", "a", "work", slurm.Completed)}, &faults.Clean{}, nil},
		"the second was withdrawn": {[]Job{done, job("2", "a", "work", slurm.Cancelled)}, &faults.Clean{}, nil},
		"two sruns":                {[]Job{job("1", "a", "", slurm.Completed), job("2", "a", "", slurm.Completed)}, &faults.Clean{}, nil},
		"as in the clean run":      {[]Job{done, job("2", "a", "work", slurm.Completed)}, &faults.Clean{Repeated: 1}, nil},
		"more than in the clean run": {[]Job{done, job("2", "a", "work", slurm.Completed), job("3", "a", "work", slurm.Completed)}, &faults.Clean{Repeated: 1},
			[]string{twice + ", job 3 repeats job 1; the clean run has only 1 such"}},
		"no clean run, and two names": {[]Job{done, job("2", "b", "work", slurm.Completed)}, nil, nil},
		"no clean run, and one name": {[]Job{done, job("2", "a", "work", slurm.Completed)}, nil,
			[]string{twice + ` (if that is meant, add the line "# clean run: 0s, 1 repeated, 0 left, 2 in all" to the faults)`}},
		"a job left":                  {[]Job{done, left}, &faults.Clean{}, []string{"jobs were left behind: 2 (b)"}},
		"by a tool that never waits":  {[]Job{done, left}, &faults.Clean{Left: 1}, nil},
		"by a tool that is not known": {[]Job{done, left}, nil, nil},
	} {
		assert.Equal(t, c.want, Trace{Jobs: c.jobs}.Harm(c.clean), name)
	}
}

func TestASecondAttemptIsHarmWhateverItsScript(t *testing.T) {
	file, err := faults.Parse("f", "# clean run: 1s, 0 repeated, 0 left, 1 in all\nlost-reply at sbatch 1\nlost-reply at squeue 1")
	require.NoError(t, err)
	run := Trace{
		Jobs:    []Job{job("1", "a", "--attempt 1", slurm.Completed), job("2", "a", "--attempt 2", slurm.Completed)},
		Strikes: []Strike{{Fault: file.Faults[1]}},
	}
	assert.Empty(t, run.Harm(file.Clean), "a tool may need more jobs")
	run.Strikes[0].Fault = file.Faults[0]
	assert.Equal(t, []string{"the same work was submitted twice: after a lost reply the run has 2 jobs, and the clean run 1"}, run.Harm(file.Clean))
	assert.Empty(t, run.Harm(&faults.Clean{}), "the clean run's jobs are not known")
	run.Jobs[0].Parts[0].State = slurm.Cancelled
	assert.Empty(t, run.Harm(file.Clean))
}

func TestAFaultThatDidNothingIsNotSurvived(t *testing.T) {
	file, err := faults.Parse("f", "lost-reply at sbatch 1\nlost-request at scontrol 1\nrestart at squeue 9")
	assert.NoError(t, err)
	seen := Trace{Strikes: []Strike{{Fault: file.Faults[0]}, {Fault: file.Faults[1], Idle: true}}}
	assert.EqualError(t, seen.Verdict(file), `"lost-request at scontrol 1" was not tried: that call did not need the daemon`+"\n"+
		`"restart at squeue 9" was not tried: its moment never came`)
	assert.NoError(t, seen.Verdict(faults.File{Faults: file.Faults[:1]}))
}

func TestLoads(t *testing.T) {
	seen := Trace{Calls: []Call{{Argv: []string{"sbatch"}}}}
	for _, ms := range []time.Duration{100, 900, 1200, 1500, 1899, 1900, 70000} {
		seen.Calls = append(seen.Calls, Call{Span: Span{From: ms * time.Millisecond}, Argv: []string{"squeue", "-h"}})
	}
	assert.Equal(t, []Load{{"squeue", 7, 4, 6}, {"sbatch", 1, 1, 1}, {"all", 8, 4, 7}}, seen.Loads())
}

func TestASubmissionThatFailedMustBeMadeUpFor(t *testing.T) {
	file, err := faults.Parse("f", "# clean run: 1s, 0 repeated, 0 left, 2 in all\nlost-request at sbatch 2")
	require.NoError(t, err)
	run := Trace{
		Calls:   []Call{{Argv: []string{"sbatch"}}, {Argv: []string{"squeue"}, Code: 1}},
		Jobs:    []Job{job("1", "a", "part 1", slurm.Completed)},
		Strikes: []Strike{{Fault: file.Faults[0]}},
	}
	require.NoError(t, run.Verdict(file), "a tool may need fewer jobs")
	run.Calls = append(run.Calls, Call{Argv: []string{"sbatch"}, Code: 1})
	require.EqualError(t, run.Verdict(file), "work was dropped: a submission failed, and the run made 1 of the clean run's 2 jobs")
	run.Jobs = append(run.Jobs, job("2", "a", "part 2", slurm.Completed))
	require.NoError(t, run.Verdict(file))
}
