package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestUsersAndAccounts(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{
		Users: []string{"erin", "bob"},
		Conf:  lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": {"associations,limits"}}},
	})
	assert.Equal(t, "bob\nerin\nroot", run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "user", "format=user"))

	require.NoError(t, c.AddAccount(ctx, "physics", "MaxSubmitJobs=1"))
	require.NoError(t, c.AddUser(ctx, "carol", "physics"))
	carol := c.As("carol")
	job := submit(t, ctx, carol, "srun whoami; touch ~/mine", "--hold", "--job-name=first")

	var refused *lab.RefusedError
	_, err := carol.Submit(ctx, "true")
	require.ErrorAs(t, err, &refused, "the account's limit holds")
	_, err = c.Submit(ctx, "true", "--account=physics")
	require.ErrorAs(t, err, &refused, "erin is not in the account")

	run(t, ctx, carol.Login(), "scontrol", "release", job.ID)
	assert.Equal(t, "carol\n", outputOf(t, ctx, job))
	assert.Equal(t, "carol", run(t, ctx, c.Login(), "stat", "-c%U", "/home/carol/mine"))
	record, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "carol", "physics"}, []string{record.Name, record.User, record.Account})
	assert.Equal(t, "1", record.Fields.Get("AllocCPUS"))

	require.ErrorContains(t, c.AddUser(ctx, "dave", "chemistry"), "no account chemistry")
	_, err = c.Login().Run(ctx, "id", "dave")
	require.Error(t, err, "a refused user is not half made")
	assert.ErrorContains(t, c.AddUser(ctx, "a,b"), "user name")
}

func TestWithoutAccounting(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true})
	assert.NotContains(t, containerIDs(t, ctx, c), "accounting")
	require.NoError(t, c.AddUser(ctx, "carol"))
	assert.Equal(t, "carol\n", outputOf(t, ctx, submit(t, ctx, c.As("carol"), "whoami")))
	_, err := c.Records(ctx)
	assert.ErrorContains(t, err, "no accounting")
}
