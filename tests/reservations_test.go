//go:build full

package tests

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// reservationsOf gives scontrol's line for each, by name.
func reservationsOf(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	lines := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^ReservationName=(\S+) .*`).FindAllStringSubmatch(run(t, ctx, c.Login(), "scontrol", "-o", "show", "reservation"), -1) {
		lines[match[1]] = match[0]
	}
	return lines
}

func TestReservationsFollowTheConfig(t *testing.T) {
	t.Parallel()
	const hostile = `$(touch /shared/ran) 'a' "b" Users=bob`
	date := func(away time.Duration) string { return time.Now().UTC().Add(away).Format("2006-01-02T15:04:05") }
	nightly, ends := date(-48*time.Hour-20*time.Minute), date(time.Hour)
	cfg := compact(lab.Config{
		Nodes: []lab.NodeGroup{{Count: 2}, {Name: "pool", Max: 1}},
		Reservations: []lab.Reservation{
			{"ReservationName": "maint", "StartTime": "now+9days", "Duration": "120", "Nodes": "ALL", "Users": "root", "Flags": "MAINT"},
			{"ReservationName": "course", "StartTime": date(-time.Hour), "EndTime": ends, "Nodes": "node1", "Users": "alice"},
			{"ReservationName": "nightly", "StartTime": nightly, "Duration": "60", "NodeCnt": "1", "Accounts": "lab", "Flags": "DAILY"},
			{"ReservationName": "over", "StartTime": "2020-01-01", "Duration": "60", "Nodes": "ALL", "Users": "root"},
		},
	})
	c, ctx := newLab(t, cfg)
	hasComments := c.Version().AtLeast(23, 2)

	// They outlive a controller that is killed at once.
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Kill(ctx))
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Start(ctx))
	first := reservationsOf(t, ctx, c)
	require.Len(t, first, 3)
	assert.Contains(t, first["course"], "EndTime="+ends)
	assert.Regexp(t, `StartTime=\S+`+nightly[10:]+` .*DAILY`, first["nightly"])
	assert.Equal(t, c.Version().AtLeast(26, 5), strings.Contains(first["nightly"], "State=ACTIVE"), "in the middle of a turn")
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "--reservation=course", "--time=1")))
	_, err := c.As("bob").Submit(ctx, "true", "--reservation=course", "--time=1")
	assert.ErrorContains(t, err, "Access denied")

	// Apply changes those that differ, and leaves alone what scontrol has done.
	run(t, ctx, c.Login(), "sudo", "sh", "-ec", "scontrol delete ReservationName=nightly; scontrol create ReservationName=own StartTime=now+5days Duration=5 Nodes=node2 Users=bob")
	cfg.Nodes[0].Count, cfg.Reservations[1]["Users"] = 3, "alice,bob"
	if hasComments {
		cfg.Reservations[1]["Comment"] = hostile
	}
	apply(t, ctx, c, cfg)
	_, err = c.Repair(ctx)
	require.NoError(t, err)
	applied := reservationsOf(t, ctx, c)
	assert.Contains(t, applied["course"], " Users=alice,bob ")
	assert.Equal(t, hasComments, strings.Contains(applied["course"], "Comment="+hostile))
	assert.Contains(t, applied["maint"], strings.Fields(first["maint"])[1])
	assert.Contains(t, applied["maint"], "node[1-3]")
	assert.Contains(t, applied, "own")
	assert.NotContains(t, applied, "nightly")

	// One that Slurm refuses takes the whole change back.
	bad := cfg
	bad.Reservations = []lab.Reservation{{"ReservationName": "odd", "StartTime": "now", "Duration": "5", "Nodes": "node2", "Accounts": "nobody"}}
	_, err = c.Apply(ctx, bad)
	assert.ErrorContains(t, err, "Slurm refuses the reservation odd: ")
	assert.ErrorContains(t, err, "the old configuration is back in force")
	assert.Contains(t, reservationsOf(t, ctx, c)["course"], " Users=alice,bob ")

	cfg.Reservations = cfg.Reservations[2:3]
	require.NoError(t, c.Reset(ctx, cfg))
	again := reservationsOf(t, ctx, c)
	assert.Len(t, again, 1)
	assert.Contains(t, again, "nightly")
}

// The outputs come from a real lab, so the imported one must show the same.
func TestImportedReservationsAndQOSAreTheSites(t *testing.T) {
	t.Parallel()
	site, out := t.TempDir(), filepath.Join(t.TempDir(), "lab")
	captured := func(name string) string {
		data, err := os.ReadFile("../lab/internal/tools/site/testdata/" + name)
		require.NoError(t, err)
		return string(data)
	}
	dump := regexp.MustCompile(`(?m)^QOS.*\n`).ReplaceAllString(captured("accounts.dump"), "")
	for i := range 20 {
		dump += fmt.Sprintf("User - 'crowd%d'\n", i)
	}
	for name, text := range map[string]string{
		"slurm.conf": captured("slurm.conf"), "qos": captured("26.05.qos"), "dump": dump, "group": "hpc:x:9:ann,crowd19\n",
		"reservations":  strings.ReplaceAll(captured("26.05.reservations"), "Users=ann,zed", "Users=ann,zed,crowd19"),
		"slurmdbd.conf": "StoragePass=s3cret\nPurgeJobAfter=12months\nPrivateData=users\nArchiveJobs=yes\nAllowNoDefAcct=yes\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(site, name), []byte(text), 0o600))
	}
	slurmlab(t, limited(t), "import", site, "--out", out, "--keep", "1")
	cfg, err := lab.LoadConfig(filepath.Join(out, "lab.yaml"))
	require.NoError(t, err)
	c, ctx := newCompactLab(t, cfg)

	got := reservationsOf(t, ctx, c)
	assert.Len(t, got, 9)
	assert.Regexp(t, `Nodes=n1 .* Users=ann,zed .*Accounts=chem .*State=ACTIVE`, got["course"])
	assert.Regexp(t, `StartTime=\S+T08:00:00 .*Flags=DAILY`, got["daily"])
	assert.Regexp(t, `Nodes=n\[5-6\] NodeCnt=2 CoreCnt=4 .*Groups=hpc`, got["cores"])
	assert.Contains(t, got["maint"], "StartTime=2099-06-01T06:00:00 EndTime=2099-06-01T08:00:00")
	assert.Regexp(t, `PurgeJobAfter += 12 months`, run(t, ctx, c.Login(), "sudo", "sacctmgr", "show", "config"))
	if c.Version().AtLeast(24, 11) { // An older table has other columns.
		assert.ElementsMatch(t, strings.Fields(captured("26.05.qos")), strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "show", "qos", "-P")))
	}

	evidence := filepath.Join(t.TempDir(), "evidence")
	require.NoError(t, c.SaveEvidence(ctx, evidence))
	require.NoError(t, filepath.WalkDir(evidence, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, readErr := os.ReadFile(path)
			assert.Empty(t, regexp.MustCompile(`.*(\bzed\b|crowd|s3cret).*`).Find(text), path)
			return readErr
		}
		return err
	}))
}
