package tests

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func apply(t *testing.T, ctx context.Context, c *lab.Cluster, cfg lab.Config) lab.Changes {
	t.Helper()
	cfg.Progress = t.Output()
	changes, err := c.Apply(ctx, laidOut(cfg))
	require.NoError(t, err)
	return changes
}

// filesAndUsers is what the plan has put in each container.
func filesAndUsers(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	found := containerIDs(t, ctx, c)
	for name := range found {
		found[name] += run(t, ctx, c.Container(name), "sh", "-c", "cksum /etc/slurm/* /etc/passwd /etc/group /etc/hosts 2>/dev/null || true")
	}
	return found
}

// footprint adds each of Slurm's daemons, with its start time.
func footprint(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	found := filesAndUsers(t, ctx, c)
	for name := range found {
		found[name] += run(t, ctx, c.Container(name), "sh", "-c",
			`cat /proc/[0-9]*/stat 2>/dev/null | grep -E '^[0-9]+ \(slurm(d|ctld|dbd)\) . [0-9]+' | cut -d' ' -f1,2,22`)
	}
	return found
}

// assertUndisturbed checks that a job is in its first run still.
func assertUndisturbed(t *testing.T, ctx context.Context, job *lab.Job) {
	t.Helper()
	info := jobInfoOf(t, ctx, job)
	assert.Equal(t, lab.Running, info.State)
	assert.Zero(t, info.Restarts)
}

// edited is the lab's configuration with a change.
func edited(c *lab.Cluster, edit func(*lab.Config)) lab.Config {
	cfg := c.Config()
	edit(&cfg)
	return cfg
}

// behindTheLabsBack runs the docker command on one of the lab's containers.
func behindTheLabsBack(t *testing.T, ctx context.Context, c *lab.Cluster, node string, args ...string) {
	t.Helper()
	id := containerIDs(t, ctx, c)[node]
	require.NotEmpty(t, id, "%s has no container", node)
	succeed(t, exec.CommandContext(ctx, "docker", append(args, id)...))
}
