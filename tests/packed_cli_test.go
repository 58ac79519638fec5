//go:build full

package tests

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestUpBringsACompactLabBack(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "compact: true")
	record, err := submit(t, ctx, c, "srun hostname", "-N2").WaitRecord(ctx)
	require.NoError(t, err)
	for _, loss := range [][]string{{"stop"}, {"kill"}} {
		behindTheLabsBack(t, ctx, c, "login", loss...)
		slurmlab(t, ctx, "up", "--name", c.Name())
		require.NoError(t, c.Health(ctx))
		assert.Len(t, strings.Fields(slurmlab(t, ctx, "exec", "--name", c.Name(), "--", "srun", "-N2", "hostname")), 2)
	}
	records, err := c.Records(ctx, record.JobID)
	require.NoError(t, err)
	assert.NotEmpty(t, records)
}

// The flags are those of docs/reference/packed.md.
func TestTheImageAloneIsALab(t *testing.T) {
	t.Parallel()
	ctx := afterImage(t)
	image, err := lab.BuildImage(ctx, lab.Config{})
	require.NoError(t, err)
	docker := func(args ...string) *exec.Cmd { return exec.CommandContext(ctx, "docker", args...) }

	refusal := finish(t, docker("run", "--rm", image.Name))
	assert.Equal(t, 1, refusal.code)
	assert.Contains(t, refusal.stderr, "--cap-add SYS_ADMIN")

	id := succeed(t, docker("run", "-d", "--cap-add", "SYS_ADMIN", "--cap-add", "SYS_PTRACE", "--security-opt", "apparmor=unconfined", image.Name))
	t.Cleanup(func() { succeed(t, exec.CommandContext(context.Background(), "docker", "rm", "--force", id)) })
	awaitHealthy := func() {
		state := func() string {
			return finish(t, docker("inspect", "--format", "{{.State.Status}} {{.State.Health.Status}}", id)).stdout
		}
		require.Eventually(t, func() bool { return state() != "running starting\n" }, stretched(2*time.Minute), 200*time.Millisecond)
		require.Equal(t, "running healthy\n", state(), finish(t, docker("logs", id)))
	}
	asAlice := func(args ...string) string {
		return succeed(t, docker(append([]string{"exec", "-u", "alice", "-w", "/shared", id}, args...)...))
	}
	awaitHealthy()
	assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(asAlice("srun", "-N2", "hostname")))
	outgrown := finish(t, docker("exec", "-u", "alice", "-w", "/shared", id, "srun", "--mem=16M", "perl", "-e", `$x = "x" x (400 << 20)`))
	assert.Regexp(t, `(?i)out of memory|oom`, outgrown.stderr)

	succeed(t, docker("restart", id))
	awaitHealthy()
	assert.Contains(t, asAlice("sacct", "-nX", "-j", "1", "-o", "state"), "COMPLETED")
	assert.Equal(t, "node2", asAlice("srun", "-w", "node2", "hostname"))
}
