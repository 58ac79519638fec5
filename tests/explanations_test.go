//go:build full

package tests

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// queryTime is how long a query takes on this machine now, by which a limit that must leave room for a few is set.
func queryTime(t *testing.T, ctx context.Context, c *lab.Cluster) time.Duration {
	t.Helper()
	began := time.Now()
	_, err := c.Nodes(ctx)
	require.NoError(t, err)
	return time.Since(began)
}

// timedOut returns the message of a wait that cannot end well. It must fit on one screen.
func timedOut(t *testing.T, ctx context.Context, query time.Duration, wait func(context.Context) error) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second+10*query)
	defer cancel()
	err := wait(ctx)
	if !assert.ErrorIs(t, err, context.DeadlineExceeded) {
		return ""
	}
	t.Log(err)
	assert.LessOrEqual(t, strings.Count(err.Error(), "\n"), 23)
	return err.Error()
}

func TestAWaitThatFailsExplainsItself(t *testing.T) {
	if name := childPart(); name != "" {
		ctx := labtest.Context(t)
		c, err := lab.Attach(ctx, name)
		require.NoError(t, err)
		t.Fatal(c.WaitNode(ctx, "node2", lab.NodeIdle))
	}
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true})
	failed := submit(t, ctx, c, "echo no input file; exit 3", "--nodelist=node1")
	run(t, ctx, c.Login(), "sudo", "scontrol", "update", "NodeName=node2", "State=DRAIN", "Reason=bad fan")
	stuck := submit(t, ctx, c, "true", "--nodelist=node2")

	query := queryTime(t, ctx, c)
	err := failed.WaitState(ctx, lab.Completed)
	require.Error(t, err)
	t.Log(err)
	assert.Regexp(t, `(?s)^waiting for job 1 to be COMPLETED: job 1 is FAILED.*controller: .*JobId=1 .*exit code: 3:0.*no input file`, err.Error())

	message := timedOut(t, ctx, query, func(ctx context.Context) error { return stuck.WaitState(ctx, lab.Running) })
	assert.Contains(t, message, "gave up waiting for job 2 to be RUNNING")
	assert.Regexp(t, `last seen: job 2 is PENDING \(\w.*\)`, message)
	assert.Regexp(t, `controller: .*JobId=2\b`, message)
	assert.Contains(t, message, "node2 is IDLE+DRAIN (bad fan)")
	assert.NotContains(t, message, "JobId=1", "another job's lines")

	message = timedOut(t, ctx, 0, func(ctx context.Context) error {
		return c.Wait(ctx, "the result file", func(context.Context) error { return errors.New("it is empty") })
	})
	assert.Contains(t, message, "gave up waiting for the result file")
	assert.Contains(t, message, "last seen: it is empty")

	// A wait with no limit of its own still ends before go test does.
	child := finish(t, childTest(t, ctx, c.Name(), "-test.timeout="+(12*time.Second+30*query).String()))
	t.Log(child.stdout)
	assert.Equal(t, 1, child.code, child.stderr)
	assert.Contains(t, child.stdout, "gave up waiting for node node2 to be IDLE")
	assert.Contains(t, child.stdout, "go test's -timeout is near")
	assert.Contains(t, child.stdout, "last seen: node2 is IDLE+DRAIN (bad fan)")
	assert.Regexp(t, `controller: .*node2 reason set to: bad fan`, child.stdout)

	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Pause(ctx))
	message = timedOut(t, ctx, 0, func(ctx context.Context) error { return stuck.WaitState(ctx, lab.Running) })
	assert.Contains(t, message, "slurmctld on controller was paused")
}

var evidencePath = regexp.MustCompile(`report.html are in (.+)`)

func TestADaemonsDeathFailsTheTest(t *testing.T) {
	if childPart() != "" {
		c, ctx := labtest.New(t, compact(smallestLab)), labtest.Context(t)
		run(t, ctx, c.As("root").Container("node1"), "bash", "-c", `kill -SEGV "$(</run/slurmd.pid)"`)
		// The test itself never fails.
		t.Log(c.Wait(ctx, "a miracle", func(context.Context) error { return errors.New("none") }))
		return
	}
	t.Parallel()
	ctx, parent := afterImage(t), t.TempDir()
	cmd := childTest(t, ctx, "lose slurmd")
	cmd.Env = append(cmd.Env, "SLURMLAB_KEEP=1", "SLURMLAB_EVIDENCE="+parent+"/new")
	child := finish(t, cmd)
	t.Log(child.stdout)
	kept := regexp.MustCompile(`slurmlab shell --name (\S+)`).FindStringSubmatch(child.stdout)
	require.NotNil(t, kept)
	t.Cleanup(func() { assert.NoError(t, lab.Down(context.Background(), kept[1])) })

	assert.Equal(t, 1, child.code)
	assert.Regexp(t, `(?s)slurmd on node1 was killed by SIGSEGV\n.*slurmd started on`, child.stdout)
	assert.Regexp(t, `gave up waiting for a miracle: .*died`, child.stdout)
	folder := evidencePath.FindStringSubmatch(child.stdout)
	require.NotNil(t, folder)
	assert.Contains(t, folder[1], parent+"/new/"+t.Name())
	bundle := readBundle(t, folder[1])
	assert.Contains(t, bundle["report.html"], "slurmd on node1 was killed by SIGSEGV")

	// The lab has outlived its process, and the command line saves the same from it.
	assert.Equal(t, "login", slurmlab(t, ctx, "exec", "--name", kept[1], "--", "hostname"))
	out := t.TempDir()
	assert.Equal(t, out+"/report.html", slurmlab(t, ctx, "logs", "--name", kept[1], "--out", out))
	again := readBundle(t, out)
	assert.Len(t, again, len(bundle))
	assert.Equal(t, bundle["logs/node1/slurmd.log"], again["logs/node1/slurmd.log"])
	assert.Contains(t, slurmlabFails(t, ctx, "logs", "--name", kept[1]), "--out DIR")
}

func TestAFailedTestLeavesItsEvidenceAndNoLab(t *testing.T) {
	if childPart() != "" {
		t.Fatal("failing in", labtest.New(t, compact(smallestLab)).Name())
	}
	t.Parallel()
	child := finish(t, childTest(t, afterImage(t), "fail"))
	name, folder := regexp.MustCompile(`failing in (\S+)`).FindStringSubmatch(child.stdout), evidencePath.FindStringSubmatch(child.stdout)
	require.NotNil(t, name, child.stdout)
	require.NotNil(t, folder, child.stdout)
	assert.True(t, strings.HasPrefix(folder[1], os.TempDir()), folder[1])
	assert.Contains(t, readBundle(t, folder[1])["nodes.txt"], "NodeName=node1")
	assert.Empty(t, partsLabelled(t, "slurmlab.lab="+name[1]))
}
