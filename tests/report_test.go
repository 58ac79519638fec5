//go:build full

package tests

import (
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// opening is the text of a report up to its timeline.
func opening(bundle map[string]string) string {
	_, page, _ := strings.Cut(bundle["report.html"], "<body>")
	page, _, _ = strings.Cut(page, "<h2>Timeline")
	return html.UnescapeString(page)
}

func onlyBundle(t *testing.T, parent string) map[string]string {
	t.Helper()
	pages, err := filepath.Glob(parent + "/*/report.html")
	require.NoError(t, err)
	require.Len(t, pages, 1)
	return readBundle(t, filepath.Dir(pages[0]))
}

func assertNowhere(t *testing.T, bundle map[string]string, planted string) {
	t.Helper()
	for name, content := range bundle {
		for line := range strings.Lines(name + "\n" + content) {
			assert.NotContains(t, line, planted, name)
		}
	}
}

func TestAGoTestsReportSaysWhatFailedAndNamesNoUserOfTheSite(t *testing.T) {
	if childPart() != "" {
		const dump = "Cluster - lab\nParent - root\nAccount - chem\nParent - chem\nUser - plantedlogin\nUser - planted.other\n"
		cfg := lab.Config{
			Compact: true, Users: []string{"plantedlogin"}, Accounts: dump + "User - plantedformer\n",
			Files: map[string]lab.File{"admins.sh": {Content: []byte("#!/bin/sh\necho planted.other plantedformer\n")}},
		}
		c, ctx := labtest.New(t, cfg), labtest.Context(t)
		cfg.Accounts = dump
		_, err := c.Apply(ctx, cfg)
		require.NoError(t, err)
		job := submit(t, ctx, c, "API_TOKEN=plantedInScript; echo $API_TOKEN $DB_PWD; sacctmgr -nP show user; echo '<b>no input' >&2; exit 3",
			"--export=ALL,DB_PWD=plantedInOption", "--error=errors.txt", "--comment=mysql -pplantedInComment")
		require.NoError(t, job.WaitState(ctx, lab.Completed), "the job must end well")
		return
	}
	t.Parallel()
	ctx, parent := afterImage(t), t.TempDir()
	cmd := childTest(t, ctx, "fail", "-test.v=false")
	cmd.Env = append(cmd.Env, "SLURMLAB_KEEP=", "SLURMLAB_EVIDENCE="+parent)
	child := finish(t, cmd)
	require.Equal(t, 1, child.code, child.stdout)
	bundle := onlyBundle(t, parent)
	assert.Regexp(t, `(?s)<h1>`+t.Name()+` failed.*report_test.go:\d+: require.NoError\(t, job.WaitState.*the job must end well`+
		`.*the lab gave the test.*job 1 is FAILED.*Failed jobs.*exit code 3.*\[redacted\] \[redacted\].*errors.txt.*<b>no input`, opening(bundle))
	assert.NotContains(t, bundle["report.html"], "<b>no input")
	assert.Contains(t, bundle["associations.txt"], "|chem|[user 1]|")
	assertNowhere(t, bundle, "planted")
}

func TestAScriptsReportSaysWhatFailed(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	cmd := slurmlabCommand(t, limited(t), "test", "testdata/forgotten-job.txtar")
	cmd.Env = append(os.Environ(), "SLURMLAB_EVIDENCE="+parent, "SLURMLAB_KEEP=")
	result := finish(t, cmd)
	require.Equal(t, 1, result.code, result.stderr)
	bundle := onlyBundle(t, parent)
	assert.Regexp(t, `(?s)<h1>testdata/forgotten-job.txtar failed.*forgotten-job.txtar:6: stdout COMPLETED.*no match for .COMPLETED.`+
		`.*Failed jobs.*/shared/slurm-1.out.*refused \[redacted\]`, opening(bundle))
	assertNowhere(t, bundle, "planted")
}

func TestADatabasesUsersStayOutOfTheEvidenceWithSlurmdbdDead(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile("../lab/internal/slurm/sqldump/testdata/24.11.sql")
	require.NoError(t, err)
	const users = "INSERT INTO `user_table` VALUES\n"
	file := filepath.Join(t.TempDir(), "site.sql")
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(dump), users, users+"(1,1,0,'planted',1),\n", 1)), 0o600))
	c, ctx := newLab(t, lab.Config{Slurm: "24.11", Compact: true, Database: file, Nodes: []lab.NodeGroup{{Count: 1}}})
	_, err = submit(t, ctx, c, "sacctmgr -nP show user format=user; exit 1", "--account=physics").WaitRecord(ctx)
	require.NoError(t, err)
	require.NoError(t, c.Accounting().Daemon(lab.Slurmdbd).Kill(ctx))
	bundle := saveBundle(t, ctx, c)
	assert.Regexp(t, `bob\n\[user \d+\]\nroot`, opening(bundle))
	assertNowhere(t, bundle, "planted")
}
