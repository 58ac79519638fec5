//go:build full

package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A composeProject is a folder that `slurmlab compose` wrote, with a project name and subnet of its own.
type composeProject struct {
	t       *testing.T
	program []string
	dir     string
	name    string
	env     []string
}

func newComposeProject(t *testing.T, dir string, args ...string) *composeProject {
	t.Helper()
	if engineAddress(t).Scheme != "unix" {
		t.Skip("needs a local engine, for Compose's bind mount")
	}
	p := &composeProject{t: t, dir: dir, name: labName(t), program: []string{"docker", "compose"}}
	if out, _ := exec.Command("docker", "compose", "version").Output(); !strings.Contains(string(out), "Compose") {
		p.program = []string{"docker-compose"}
		if _, err := exec.LookPath("docker-compose"); err != nil {
			t.Skip("needs docker compose or docker-compose")
		}
	}
	p.env = append(os.Environ(), "COMPOSE_PROJECT_NAME="+p.name, "COMPOSE_HTTP_TIMEOUT=600",
		fmt.Sprintf("SLURMLAB_SUBNETS=10.%d.%d.0/22", 213+rand.N(8), 4*rand.N(64)))
	write := slurmlabCommand(t, t.Context(), append([]string{"compose", "--out", dir}, args...)...)
	write.Env = p.env
	succeed(t, write)
	return p
}

func (p *composeProject) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.program[0], slices.Concat(p.program[1:], args)...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *composeProject) up() {
	p.t.Cleanup(func() {
		ctx := context.Background()
		succeed(p.t, p.command(ctx, "down", "--volumes", "--timeout", "0"))
		assert.Empty(p.t, dockerObjects(p.t, ctx, "com.docker.compose.project="+p.name))
	})
	succeed(p.t, p.command(p.t.Context(), "up", "--detach"))
}

func (p *composeProject) shell(user, script string) string {
	p.t.Helper()
	return succeed(p.t, p.command(limited(p.t), "exec", "-T", "-u", user, "-w", "/shared", "login", "bash", "-ec", script))
}

// It is compose/ but for the subnet: the same command writes that, and a test in package lab keeps it current.
func TestComposeBuildsTheImageAndRunsAJob(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(checkout, "images"), os.DirFS("../images")))
	p := newComposeProject(t, filepath.Join(checkout, "compose"))
	require.NoDirExists(t, filepath.Join(p.dir, "image"))
	missingImage := "slurmlab:" + p.name
	p.env = append(p.env, "SLURMLAB_IMAGE="+missingImage)
	t.Cleanup(func() { succeed(t, exec.Command("docker", "image", "rm", "--no-prune", missingImage)) })

	p.up()

	assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(p.shell("alice", "srun -N2 hostname")))
	assert.Equal(t, "bob", p.shell("bob", `
		job=$(sbatch --parsable --output=out --wrap=whoami)
		until [[ $(sacct -nXP -oState -j "$job") == COMPLETED ]]; do sleep 0.1; done
		cat out`))
}

func TestComposeRunsTheLabOfALabYAML(t *testing.T) {
	t.Parallel()
	p := newComposeProject(t, t.TempDir(), "-f", labYAML(t, `
accounting: false
isolated: true
containers: true
users: [carol]
shared: [/data]
nodes: [{name: gpu, gpus: {a100: 2}, shards: 8}]
reservations: [{ReservationName: maint, StartTime: now+400days, Duration: 120, NodeCnt: 1, Users: root}]
`))
	assert.FileExists(t, filepath.Join(p.dir, "image", "Dockerfile"))

	p.up()

	assert.Contains(t, p.shell("carol", "scontrol show reservation maint"), "Nodes=gpu1")
	assertHostHasNoAddress(t, "com.docker.compose.project="+p.name)
	// The job's own GPU has no driver behind it; the node's cgroup denies it the other.
	assert.Regexp(t, `(?s)tty0: No such device.*tty1: Operation not permitted`,
		p.shell("carol", `srun --gres=gpu:a100:1 sh -c 'cat /dev/tty0 /dev/tty1 2>/data/seen; true'; cat /data/seen`))
	assert.Equal(t, "3", p.shell("carol", "srun --gres=shard:3 printenv SLURM_SHARDS_ON_NODE"))
	assert.Equal(t, "in the image", p.shell("carol", jobImageScript(t)+"srun --container=/shared/bundle cat /etc/motto"))
}
