package tests

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// pingPong is NetPIPE with one-byte messages. Its ranks spin as they wait, so on a busy machine each round trip is slow.
func pingPong(roundTrips int) string {
	return fmt.Sprintf("NPmpich2 -l 1 -u 1 -p 0 -n %d -o /dev/null", roundTrips)
}

func TestE9CancelledMPIJobLeavesNoProcess(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{MPI: true})
	nodes := []*lab.Container{c.Container("node1"), c.Container("node2")}
	assert.Equal(t, "/usr/bin/srun", run(t, ctx, c.Login(), "sh", "-c", "command -v srun"), "only Open MPI brings a wrapper")
	// Each rank first starts a "tail" in a session of its own.
	script := `srun --mpi=pmi2 bash -c 'setsid -f tail -f /dev/null >/dev/null 2>&1; exec nice ` + pingPong(1e9) + `'`
	runAndCancel := func() {
		t.Helper()
		job := submit(t, ctx, c, script, "--nodes=2", "--ntasks-per-node=1")
		require.NoError(t, job.WaitState(ctx, lab.Running))
		require.NoError(t, c.Wait(ctx, "both ranks to join", func(ctx context.Context) error {
			output, err := job.Output(ctx)
			if !strings.Contains(output, "0: node1") || !strings.Contains(output, "1: node2") {
				return errors.Join(err, fmt.Errorf("the output is %q", output))
			}
			return nil
		}))
		for _, node := range nodes {
			require.Len(t, processIDs(t, ctx, node, "NPmpich2"), 1, node.Name())
			require.Len(t, processIDs(t, ctx, node, "tail"), 1, node.Name())
		}
		require.NoError(t, job.Cancel(ctx))
		require.NoError(t, job.WaitState(ctx, lab.Cancelled))
		for _, node := range nodes {
			require.NoError(t, c.WaitNode(ctx, node.Name(), lab.NodeIdle))
			assert.Empty(t, processIDs(t, ctx, node, "NPmpich2"), node.Name())
		}
	}

	runAndCancel()
	for _, node := range nodes {
		assert.Empty(t, processIDs(t, ctx, node, "tail"), node.Name())
	}

	apply(t, ctx, c, edited(c, func(cfg *lab.Config) {
		cfg.Conf.Slurm = lab.Settings{"ProctrackType": {"proctrack/pgid"}, "TaskPlugin": nil, "JobAcctGatherType": nil}
	}))
	runAndCancel()
	for _, node := range nodes {
		assert.Len(t, processIDs(t, ctx, node, "tail"), 1, "control: proctrack/pgid loses it on %s", node.Name())
	}
}

// listenBesideLab starts a container of the lab's image, on a network of its own, that answers "hello" on a port.
func listenBesideLab(t *testing.T, ctx context.Context, c *lab.Cluster) (network, address string) {
	t.Helper()
	docker := func(args ...string) string {
		t.Helper()
		return succeed(t, exec.CommandContext(ctx, "docker", args...))
	}
	login := containerIDs(t, ctx, c)["login"]
	name := c.Name() + "-outside"
	// With the lab's ID they go with the lab, even if this process is killed.
	label := "--label=slurmlab.id=" + docker("inspect", "--format", `{{index .Config.Labels "slurmlab.id"}}`, login)
	docker("network", "create", label, name)
	t.Cleanup(func() {
		// Each fails only if there is nothing to undo.
		_ = exec.Command("docker", "rm", "--force", name).Run()
		_ = exec.Command("docker", "network", "disconnect", name, login).Run()
		assert.NoError(t, exec.Command("docker", "network", "rm", name).Run())
	})
	docker("run", "--detach", "--name", name, "--network", name, label, "--entrypoint", "perl", docker("inspect", "--format", "{{.Image}}", login),
		"-MIO::Socket::INET", "-e", `$s = IO::Socket::INET->new(LocalPort => 7000, Listen => 5) or die; while ($c = $s->accept) { print $c "hello"; close $c }`)
	return name, docker("inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", name) + "/7000"
}

func TestE10IsolatedLabRunsMPI(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{MPI: true, Isolated: true, Nodes: []lab.NodeGroup{{Count: 1, Max: 2, Idle: time.Second}}})

	job := submit(t, ctx, c, `set -e
		srun --label hostname | sort
		echo through srun; srun --mpi=pmi2 `+pingPong(5)+`
		echo through mpirun; mpirun.mpich -n 2 `+pingPong(5), "--nodes=2", "--ntasks-per-node=1")
	names, runs, _ := strings.Cut(outputOf(t, ctx, job), "through srun\n")
	assert.Equal(t, "0: node1\n1: node2\n", names)
	bySrun, byMpirun, _ := strings.Cut(runs, "through mpirun\n")
	for _, output := range []string{bySrun, byMpirun} {
		assert.Contains(t, output, "0: node1")
		assert.Contains(t, output, "1: node2")
		assert.Regexp(t, `1 bytes +5 times --> +[\d.]+ Mbps`, output)
	}

	history, err := c.WaitScaledDown(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, []int{history.Peak, history.Final})
	assert.Equal(t, []string{"node1"}, nodeContainers(t, ctx, c))
	bundle := saveBundle(t, ctx, c)
	require.Len(t, history.Launches, 2)
	for _, launch := range history.Launches {
		assert.Contains(t, bundle["logs/"+launch.ID+"/slurmd.log"], "slurmd version", launch.ID)
	}

	ids := containerIDs(t, ctx, c)
	network, address := listenBesideLab(t, ctx, c)
	call := func(from *lab.Container) (string, error) {
		return from.Run(ctx, "timeout", "2", "bash", "-c", `cat <"/dev/tcp/$0"`, address)
	}
	// The engine also keeps ordinary networks apart. It is only an internal one that it gives no way to the world.
	joined := succeed(t, exec.CommandContext(ctx, "docker", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.NetworkID}} {{end}}", ids["node1"]))
	assert.Equal(t, "true", succeed(t, exec.CommandContext(ctx, "docker", append([]string{"network", "inspect", "--format", "{{.Internal}}"}, strings.Fields(joined)...)...)))

	// The control comes first, and shows that the listener is up: login reaches it once it is plugged into that network.
	succeed(t, exec.CommandContext(ctx, "docker", "network", "connect", network, ids["login"]))
	require.NoError(t, c.Wait(ctx, "the listener to answer the control", func(context.Context) error {
		if answer, err := call(c.Login()); answer != "hello" {
			return errors.Join(err, fmt.Errorf("its answer is %q", answer))
		}
		return nil
	}))
	succeed(t, exec.CommandContext(ctx, "docker", "network", "disconnect", network, ids["login"]))
	for _, from := range []*lab.Container{c.Login(), c.Container("node1")} {
		answer, err := call(from)
		assert.Regexp(t, "exit code 124|Network is unreachable", err, from.Name())
		assert.Empty(t, answer, from.Name())
	}
}
