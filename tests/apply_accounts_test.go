//go:build full

package tests

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// accountsOf is all that accounting holds, with what is inherited, in an order that does not depend on how it got there.
func accountsOf(t *testing.T, ctx context.Context, c *lab.Cluster) []string {
	t.Helper()
	return slices.Sorted(strings.SplitSeq(strings.ToLower(run(t, ctx, c.As("root").Login(), "sh", "-ec", `
		sacctmgr -Q dump cluster=lab file=/tmp/dump >&2; grep -v '^#\|^Parent\|^QOS' /tmp/dump
		sacctmgr -nP show assoc format=account,user,partition,parentname,qos,defaultqos
		sacctmgr -nP show account format=account
		sacctmgr -nP show user format=user
		sacctmgr -nP show qos format=name,description,flags,gracetime,grpjobs,grptres,grpwall,limitfactor,maxjobspu,maxtres,maxwall,preempt,preemptmode,preemptexempttime,priority,usagefactor,usagethreshold
		`)), "\n"))
}

const (
	firstDump = `QOS - 'short':MaxWall=10:Flags=DenyOnLimit:Preempt='old'
QOS - 'old'
Cluster - 'lab':QOS='normal,short,old':DefaultQOS='old'
Parent - 'root'
Account - 'chem'
Account - 'past'
Parent - 'chem'
User - 'ann'
User - 'cid'
Parent - 'past'
User - 'bob':QOS='old'
`
	secondDump = `QOS - 'short':MaxWall=20:Flags=DenyOnLimit
QOS - 'wide':Flags=DenyOnLimit:MaxTRESPerJob=license/seat=1
Cluster - 'lab':QOS='normal,short':DefaultQOS='short'
Parent - 'root'
Account - 'science':QOS='+wide'
Parent - 'science'
Account - 'chem'
Parent - 'chem'
User - 'ann':DefaultQOS='normal'
User - 'cid'
User - 'dan':Partition='main'
`
)

func TestApplyChangesAccounts(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{
		Users: []string{"ann", "bob"}, Accounts: firstDump, Nodes: []lab.NodeGroup{{Count: 1}},
		Conf: lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": {"associations,limits,qos"}, "Licenses": {"seat:5"}, "AccountingStorageTRES": {"license/seat"}}},
	})
	with := func(dump string) lab.Config { return edited(c, func(cfg *lab.Config) { cfg.Accounts = dump }) }
	try := func(user string, options ...string) error {
		_, err := c.As(user).Login().Run(ctx, "sbatch", append(options, "--test-only", "--wrap=true")...)
		return err
	}
	require.NoError(t, c.AddAccount(ctx, "byhand"))
	job := submit(t, ctx, c, "sleep 600", "--qos=normal")
	require.NoError(t, job.WaitState(ctx, lab.Running))
	require.ErrorContains(t, try("ann", "--qos=short", "--time=15"), "QOSMaxWallDurationPerJobLimit")
	first := accountsOf(t, ctx, c)

	held := submit(t, ctx, c.As("bob"), "true", "--hold")
	_, err := c.Apply(ctx, with(secondDump))
	require.ErrorIs(t, err, lab.ErrNotLive)
	assert.ErrorContains(t, err, "the user bob in the account past would go: that would kill job "+held.ID)
	assert.ErrorContains(t, err, "the QOS old would go: that would kill job "+held.ID)
	run(t, ctx, c.As("bob").Login(), "scancel", held.ID)

	for line, want := range map[string]string{
		"User - 'ann':Partition='main':MaxJobs=many\n": "line 12 of the accounts dump cannot be applied",
		"QOS - 'short':MaxWall=30\n":                   "line 1: the QOS short should have MaxWall=20",
	} {
		_, err = c.Apply(ctx, with(secondDump+line))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "the old configuration is back in force")
		require.Equal(t, first, accountsOf(t, ctx, c))
	}

	cfg := with(secondDump)
	cfg.Users = []string{"ann", "bob", "dan"}
	changes := apply(t, ctx, c, cfg)
	assert.Contains(t, changes.String(), "accounts.qos.short.MaxWallDurationPerJob: 10 -> 20\n")
	assert.Equal(t, []lab.DaemonName{lab.Slurmctld}, changes.Restarted)
	assert.NoError(t, try("ann", "--qos=short", "--time=15"))
	assert.NoError(t, try("dan", "--qos=wide", "--licenses=seat:1"))
	assert.ErrorContains(t, try("dan", "--qos=wide", "--licenses=seat:2"), "QOSMaxLicensePerJob")
	assert.ErrorContains(t, try("ann", "--qos=old"), "Invalid qos")
	assert.ErrorContains(t, try("bob"), "Invalid account")
	assert.Equal(t, "byhand\nchem\nlab\nroot\nscience", run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "account", "format=account"))
	assert.Equal(t, "no changes", apply(t, ctx, c, with("# Again\r\n"+strings.ToUpper(secondDump))).String())

	// The association of a user who gets a login later.
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Users = append(cfg.Users, "cid") }))
	assert.Equal(t, "short\n", outputOf(t, ctx, submit(t, ctx, c.As("cid"), "echo $SLURM_JOB_QOS")))

	apply(t, ctx, c, with(firstDump))
	assert.Equal(t, first, accountsOf(t, ctx, c))
	assertUndisturbed(t, ctx, job)
}

// Every field is taken away and set again, and each time the database is as a start leaves it.
func TestAppliedDumpIsAsAtAStart(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../lab/internal/model/accounts/testdata/every-field.dump")
	require.NoError(t, err)
	dump := strings.Replace(string(text), ":Classification='Capacity'", "", 1)
	c, ctx := newCompactLab(t, lab.Config{Users: []string{"ann"}, Nodes: []lab.NodeGroup{{Count: 1}}})
	applied := func(dump string) []string {
		apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Accounts = dump }))
		return accountsOf(t, ctx, c)
	}
	started := func(dump string) []string {
		require.NoError(t, c.Reset(ctx, edited(c, func(cfg *lab.Config) { cfg.Accounts = dump })))
		return accountsOf(t, ctx, c)
	}
	const bare = "QOS - urgent\nQOS - spare\nCluster - lab\nParent - root\nAccount - chem\nParent - chem\nAccount - lab:Organization=chem\n" +
		"User - ann\nUser - ann:Partition=main\nParent - lab\nUser - ann\nUser - bob\n"
	none := accountsOf(t, ctx, c)
	full, emptied := applied(dump), applied(bare)
	assert.Equal(t, none, applied(""))
	assert.Equal(t, started(dump), full)
	assert.Equal(t, started(bare), emptied)
}

func TestAnInterruptedApplyOfAccountsCanBeRunAgain(t *testing.T) {
	t.Parallel()
	const common = "users: [ann, bob]\nnodes: [{count: 1}]\nconf: {slurm: {Licenses: 'seat:5'}}\naccounts: "
	withDump := func(dump string) string {
		path := filepath.Join(t.TempDir(), "dump")
		require.NoError(t, os.WriteFile(path, []byte(dump), 0o600))
		return compactYAML(common + path)
	}
	c, ctx := upLab(t, withDump(firstDump))
	next := []string{"apply", "-f", labYAML(t, withDump(secondDump)), "--name", c.Name()}
	job := submit(t, ctx, c, "sleep 600", "--qos=normal")
	require.NoError(t, job.WaitState(ctx, lab.Running))
	first := accountsOf(t, ctx, c)

	// Once, sacctmgr hangs before the command that /shared/stop-at names.
	const gate = `#!/bin/sh
if test -e /shared/stop-at && echo "$*" | grep -qFf /shared/stop-at; then rm /shared/stop-at; exec sleep 600; fi
exec /usr/bin/sacctmgr "$@"
`
	for _, host := range []*lab.Container{c.As("root").Login(), c.As("root").Controller()} {
		require.NoError(t, host.WriteFile(ctx, "/usr/local/bin/sacctmgr", []byte(gate), 0o755))
	}
	killAt := func(words string) {
		require.NoError(t, c.Login().WriteFile(ctx, "/shared/stop-at", []byte(words), 0o644))
		cmd := slurmlabCommand(t, ctx, next...)
		require.NoError(t, cmd.Start())
		require.NoError(t, c.Wait(ctx, "sacctmgr "+words, func(ctx context.Context) error {
			_, err := c.Login().Run(ctx, "test", "!", "-e", "/shared/stop-at")
			return err
		}))
		killNow(t, cmd)
		assert.ErrorContains(t, c.Health(ctx), "apply was interrupted")
	}

	killAt("set DefaultQOS=short")
	require.NotEqual(t, first, accountsOf(t, ctx, c))
	require.NoError(t, c.Recover(ctx))
	require.Equal(t, first, accountsOf(t, ctx, c))

	// Half-way again, and then in the last step, which is finished and not undone.
	killAt("add user")
	killAt("delete qos name=old")
	assert.Equal(t, "no changes", slurmlab(t, ctx, next...))
	assert.ElementsMatch(t, []string{"normal|", "short|00:20:00", "wide|"},
		strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "qos", "format=name,maxwall")))
	assert.Equal(t, "ann\ncid\ndan\nroot", run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "user", "format=user"))
	require.NoError(t, c.Health(ctx))
	assertUndisturbed(t, ctx, job)
}
