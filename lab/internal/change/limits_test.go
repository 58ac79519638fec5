package change

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// sight is what a LimitGuard's looks find in a world.
type sight struct {
	fakeWatch
	found limits.Found
	jobs  []limits.Submission
	// unread is the error of a look, away that of an outage, and unchangeable that of an update.
	unread, away, unchangeable error
}

func (s *sight) Limits(_ context.Context, p *plan.Lab) (limits.Found, error) {
	s.found.Enforced, s.found.Earlier = p.Accounted.Enforced, s.jobs
	return s.found, s.unread
}

func (s *sight) Queued(context.Context) []limits.Submission    { return s.jobs }
func (s *sight) Submitted(context.Context) []limits.Submission { return s.jobs }
func (s *sight) WhyNotAsk(context.Context, string) error       { return s.away }
func (s *sight) AnyDeath(context.Context) error                { return s.unchangeable }

// setLimit does so in the second 100.
func (s *sight) setLimit() {
	s.found = limits.Found{Database: accounts.OfDump("Account - geo:MaxJobs=1"), History: accounts.History{FirstLimit: 100, Changes: []int64{100}}}
}

type anyAccount struct{ noSlurm }

func (anyAccount) Sacctmgr(context.Context, ...string) error            { return nil }
func (anyAccount) HasAssociation(context.Context, string, string) error { return nil }

func guarded(t *testing.T) (*LimitGuard, *sight) {
	w := emptyWorld()
	require.NoError(t, startWorld(t.Context(), w))
	s, l := &sight{fakeWatch: fakeWatch{w: w}}, w.lab()
	l.Watch, l.Slurm = s, anyAccount{}
	g := &LimitGuard{Lab: l}
	require.NoError(t, g.Enforce(t.Context()))
	return g, s
}

func TestOnlyAnOutageExcusesALookThatFails(t *testing.T) {
	g, s := guarded(t)
	s.unread = errors.New("no answer")
	assert.NoError(t, g.Enforce(t.Context()), "no job can have got by")
	s.jobs = []limits.Submission{{ID: 1, Time: 101}}
	assert.ErrorContains(t, g.Enforce(t.Context()), "no answer")
	s.away = errors.New("paused")
	assert.NoError(t, g.Enforce(t.Context()))
}

func TestSrunIsSparedButNotTheJobsThatItSubmits(t *testing.T) {
	for want, jobs := range map[string][]limits.Submission{"": {{ID: 1, Time: 100}}, "job 2 ": {{ID: 2, Time: 100}, {ID: 1, Time: 100}}} {
		g, s := guarded(t)
		argv := []string{"srun", "sh", "-c", "sacctmgr"}
		require.NoError(t, g.Before(t.Context(), s.w.plan, argv))
		s.setLimit()
		s.jobs = jobs
		if err := g.After(t.Context(), s.w.plan, argv); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestAddAccountHidesNoJobThatGotBy(t *testing.T) {
	g, s := guarded(t)
	s.setLimit()
	s.jobs = []limits.Submission{{ID: 1, Time: 101}}
	assert.ErrorContains(t, errors.Join(AddAccount(t.Context(), g, "physics", []string{"MaxJobs=2"}), g.Enforce(t.Context())), "job 1 ")
}

func TestTheGuardsFailureIsNotTheCommandsExit(t *testing.T) {
	g, s := guarded(t)
	s.setLimit()
	s.unchangeable = &hosts.ExitError{Argv: []string{"scontrol"}, Code: 1}
	err := g.Before(t.Context(), s.w.plan, []string{"sacctmgr"})
	require.ErrorContains(t, err, "enforcement cannot be turned on")
	assert.NotErrorAs(t, err, new(*hosts.ExitError))
}

func TestANewLabsFirstJobWaitsForNoLookAndIsNotBlamedLater(t *testing.T) {
	used, s := guarded(t)
	p, err := readPlan(t.Context(), used.Lab)
	require.NoError(t, err)
	g := &LimitGuard{Lab: used.Lab}
	g.Started()
	s.found.History.Changes = []int64{50} // the lab's own accounts
	require.NoError(t, g.Before(t.Context(), p, []string{"sbatch"}))
	assert.False(t, g.looked)
	s.jobs = []limits.Submission{{ID: 1, Time: 60}}
	require.NoError(t, g.After(t.Context(), p, []string{"sbatch"}))

	require.NoError(t, g.Before(t.Context(), p, []string{"./set-up"}))
	s.found = limits.Found{Database: accounts.OfDump("Account - geo:QOS=short"), History: accounts.History{Changes: []int64{50, 100}}}
	require.NotEmpty(t, s.found.Gap().Restrictions)
	assert.NoError(t, g.Enforce(t.Context()))
}
