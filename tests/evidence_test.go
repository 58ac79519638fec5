//go:build full

package tests

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestEvidenceSurvivesEveryOutage(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	job := submit(t, ctx, c, "exit 3", "--nodelist=node2", "--job-name=<script>alert(1)</script>")
	_, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	require.NoError(t, c.Container("node1").Daemon(lab.Slurmd).Restart(ctx))
	const nameAsText = "&lt;script&gt;alert(1)&lt;/script&gt;"

	hasWhatTheVolumeHolds := func(bundle map[string]string) {
		t.Helper()
		assert.Contains(t, bundle["logs/controller/slurmctld.log"], "JobId="+job.ID)
		assert.Contains(t, bundle["logs/node2/slurmd.log"], "slurmd version")
		assert.Contains(t, bundle["logs/accounting/slurmdbd.log"], "slurmdbd version")
		assert.Contains(t, bundle["logs/accounting/mariadb.stderr"], "ready for connections")
		assert.Contains(t, bundle, "logs/login/munged.stderr")
		assert.Contains(t, bundle["config/slurm.conf"], "NodeName=node[1-2]")
		assert.Contains(t, bundle["config/hosts/accounting/slurmdbd.conf"], "DbdHost=")
		assert.Contains(t, bundle["journal.txt"], "node1 started slurmd")
		assert.Contains(t, bundle["report.html"], "slurmd started")
		assert.NotContains(t, bundle["report.html"], "<script")
	}

	whole := saveBundle(t, ctx, c)
	hasWhatTheVolumeHolds(whole)
	assert.Contains(t, whole["queue.txt"], "JobState=FAILED")
	assert.Contains(t, whole["nodes.txt"], "NodeName=node2")
	assert.Contains(t, whole["accounting.txt"], "|FAILED|3:0|")
	assert.Contains(t, whole["report.html"], nameAsText)
	assert.NotContains(t, whole["summary.txt"], "not collected")

	require.NoError(t, c.Controller().Pause(ctx))
	require.NoError(t, c.Login().Kill(ctx))
	partial := saveBundle(t, ctx, c)
	hasWhatTheVolumeHolds(partial)
	assert.Contains(t, partial["queue.txt"], "not collected: slurmctld is down, paused or cut off")
	assert.Contains(t, partial["accounting.txt"], "|FAILED|3:0|")
	assert.Contains(t, partial["report.html"], nameAsText, "accounting still knows the job")

	for _, name := range []string{"node1", "node2", "accounting"} {
		require.NoError(t, c.Container(name).Kill(ctx))
	}
	attached, err := lab.Attach(ctx, c.Name())
	require.NoError(t, err, "slurmlab logs must reach a lab in which nothing runs")
	defer func() { _ = attached.Close() }()
	stopped := saveBundle(t, ctx, attached)
	hasWhatTheVolumeHolds(stopped)
	assert.Contains(t, stopped["summary.txt"], "controller is paused\naccounting is stopped")
	assert.Contains(t, stopped["report.html"], "accounting: slurmdbd is down")

	blocker := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(blocker, nil, 0o600))
	assert.ErrorContains(t, c.SaveEvidence(ctx, blocker), blocker)
}

func TestEvidenceHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const (
		databasePassword = "tr0ub4dor-and-3"
		scriptToken      = "tok_5Yb1+made/up"
		siteKey          = "\x00\x01made-up site key, not text\xff"
		barePassword     = "correct-horse-battery"
	)
	c, ctx := newCompactLab(t, lab.Config{
		Conf: lab.Conf{
			Slurmdbd: lab.Settings{"StoragePass": {databasePassword}},
			Slurm:    lab.Settings{"AuthAltTypes": {"auth/jwt"}, "AuthAltParameters": {"jwt_key=/var/lib/slurmlab/data/keys/jwt.key"}},
		},
		Files: map[string]lab.File{
			"notify.sh":   {Content: []byte("#!/bin/sh\nAPI_TOKEN='" + scriptToken + "'\necho notified\n")},
			"site.key":    {Content: []byte(siteKey)},
			"/opt/app/db": {Content: []byte(barePassword + "\n")},
		},
	})
	secrets := map[string]string{"StoragePass": databasePassword, "script": scriptToken, "site.key": siteKey, "db": barePassword}
	for _, name := range []string{"munge.key", "jwt.key"} {
		key, err := c.As("root").Controller().ReadFile(ctx, "/var/lib/slurmlab/data/keys/"+name)
		require.NoError(t, err)
		secrets[name] = string(key)
	}
	_, token, _ := strings.Cut(run(t, ctx, c.Login(), "scontrol", "token"), "=")
	secrets["token's signature"] = token[strings.LastIndex(token, ".")+1:]

	// The job spills them into a log, and into its own name and comment.
	// The log begins with text: one that began with a key's random bytes could be left out whole.
	outputOf(t, ctx, submit(t, ctx, c, `{
		seq 1000
		for key in /var/lib/slurmlab/data/keys/* /etc/slurm/site.key; do
			sudo cat $key; sudo base64 $key; sudo base64 -w0 $key; sudo od -An -v -tx1 $key | tr -d ' \n'; echo
		done
		echo "$1" `+databasePassword+` `+scriptToken+` spilled
	} >/var/log/slurm/spill.log`, "--nodelist=node1", "--comment="+token, "--job-name="+scriptToken+" "+token, "/dev/stdin", token))

	bundle := saveBundle(t, ctx, c)
	require.Contains(t, bundle["logs/node1/spill.log"], "[redacted] [redacted] [redacted] spilled")
	require.Contains(t, bundle["queue.txt"], "Comment=[redacted]")
	require.Contains(t, bundle["config/notify.sh"], "echo notified")
	require.Contains(t, bundle["config/hosts/accounting/slurmdbd.conf"], "StoragePass=[redacted]")
	require.Contains(t, bundle["config/withheld.txt"], "/etc/slurm/site.key\n/opt/app/db\n")
	for what, secret := range secrets {
		for _, form := range []string{secret, hex.EncodeToString([]byte(secret)), base64.StdEncoding.EncodeToString([]byte(secret))} {
			// Only the start: the report would escape a "+" further on, and base64 wraps its lines.
			start, _, _ := strings.Cut(form[:min(len(form), 20)], "+")
			if len(start) < 8 {
				start = form[:min(len(form), 20)]
			}
			for name, content := range bundle {
				assert.False(t, strings.Contains(content, start), "%s holds the secret %q", name, what)
			}
		}
	}
}
