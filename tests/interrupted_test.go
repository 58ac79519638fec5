//go:build full

package tests

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// upLab starts a lab that stays, from the text of a lab.yaml, and attaches to it.
func upLab(t *testing.T, yaml string) (*lab.Cluster, context.Context) {
	t.Helper()
	afterImage(t)
	name, ctx := labName(t), limited(t)
	slurmlab(t, ctx, "up", "--name", name, "-f", labYAML(t, yaml))
	return attach(t, ctx, name), ctx
}

func attach(t *testing.T, ctx context.Context, name string) *lab.Cluster {
	t.Helper()
	c, err := lab.Attach(ctx, name)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

// startUntilHost starts a command on a lab, and returns when a host has a running container.
func startUntilHost(t *testing.T, ctx context.Context, c *lab.Cluster, host string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := slurmlabCommand(t, ctx, append(args, "--name", c.Name())...)
	require.NoError(t, cmd.Start())
	require.NoError(t, c.Wait(ctx, host+" to run", func(ctx context.Context) error {
		_, err := c.Container(host).Run(ctx, "true")
		return err
	}))
	return cmd
}

func killNow(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	require.NoError(t, cmd.Process.Kill())
	require.EqualError(t, cmd.Wait(), "signal: killed")
}

func nodeNames(t *testing.T, ctx context.Context, c *lab.Cluster) (names []string) {
	t.Helper()
	nodes, err := c.Nodes(ctx)
	require.NoError(t, err)
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

// holdNewNodes keeps every new slurmd from starting: it waits for this mark of the controller's.
func holdNewNodes(t *testing.T, ctx context.Context, c *lab.Cluster) (release func()) {
	const mark = "/var/lib/slurmlab/data/ready/slurmctld"
	run(t, ctx, c.As("root").Login(), "mv", mark, mark+".held")
	return func() { run(t, ctx, c.As("root").Login(), "mv", mark+".held", mark) }
}

func TestUpMakesARemovedContainerAgain(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "rest: true\nnodes: [{count: 1}]")
	done := submit(t, ctx, c, "echo kept")
	_, err := done.WaitRecord(ctx)
	require.NoError(t, err)
	queued := submit(t, ctx, c, "hostname", "--hold")
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Restart(ctx)) // so that it has saved its queue
	url, err := c.RESTURL(ctx)
	require.NoError(t, err)

	for _, host := range []string{"controller", "accounting", "login", "node1"} {
		behindTheLabsBack(t, ctx, c, host, "rm", "--force")
		assert.Contains(t, slurmlab(t, ctx, "status", "--name", c.Name()), "the container "+host+" was removed")
		slurmlab(t, ctx, "up", "--name", c.Name())
		require.NoError(t, c.Health(ctx), host)
	}

	assert.Equal(t, "kept\n", outputOf(t, ctx, done))
	records, err := c.Records(ctx, done.ID)
	require.NoError(t, err)
	assert.NotEmpty(t, records)
	run(t, ctx, c.Login(), "scontrol", "release", queued.ID)
	assert.Equal(t, "node1\n", outputOf(t, ctx, queued))
	again, err := c.RESTURL(ctx)
	require.NoError(t, err)
	assert.Equal(t, url, again)

	behindTheLabsBack(t, ctx, c, "node1", "rm", "--force")
	assert.Equal(t, "launch node1", apply(t, ctx, c, c.Config()).String())
	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeIdle))
}

func TestAnInterruptedCommandIsFlaggedAndSettled(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "accounting: false\nnodes: [{count: 1}]")
	status := func() string { return slurmlab(t, ctx, "status", "--name", c.Name()) }
	const waitsForGo = `pre_start: [sh, -c, 'until test -e /shared/go; do sleep 0.05; done']`

	next := labYAML(t, "accounting: false\nconf: {slurm: {MaxJobCount: 77}}\nnodes: [{count: 1}, {name: slow, "+waitsForGo+"}]")
	killNow(t, startUntilHost(t, ctx, c, "slow1", "apply", "-f", next))
	assert.Contains(t, status(), "the apply was interrupted")
	assert.Contains(t, slurmlabFails(t, ctx, "apply", "--dry-run", "-f", next, "--name", c.Name()), "the apply was interrupted")
	run(t, ctx, c.Login(), "touch", "/shared/go")
	assert.Contains(t, slurmlab(t, ctx, "apply", "-f", next, "--name", c.Name()), "MaxJobCount: (not set) -> 77")
	assert.Regexp(t, `MaxJobCount += 77`, run(t, ctx, c.Login(), "scontrol", "show", "config"))
	assert.NotContains(t, status(), "Problem")

	release := holdNewNodes(t, ctx, c)
	killNow(t, startUntilHost(t, ctx, c, "extra", "node", "add", "extra"))
	assert.Contains(t, status(), "the node add of extra was interrupted")
	release()
	slurmlab(t, ctx, "exec", "--name", c.Name(), "--", "true")
	assert.NotContains(t, containerIDs(t, ctx, c), "extra")
	assert.NotContains(t, nodeNames(t, ctx, c), "extra")
	assert.NotContains(t, status(), "Problem")

	other := labYAML(t, "accounting: false\nnodes: [{name: other, "+waitsForGo+"}]")
	killNow(t, startUntilHost(t, ctx, c, "other1", "reset", "-f", other))
	assert.Contains(t, status(), "the reset was interrupted")
	run(t, ctx, c.Login(), "touch", "/shared/go")
	slurmlab(t, ctx, "up", "--name", c.Name())
	assert.NotContains(t, status(), "Problem")
	assert.Equal(t, "other1", run(t, ctx, c.Login(), "srun", "hostname"))
	assert.Equal(t, "/shared/go", run(t, ctx, c.Login(), "ls", "/shared/go"), "settling wipes nothing that was written since")

	holdNewNodes(t, ctx, c)
	adding := startUntilHost(t, ctx, c, "extra", "node", "add", "extra")
	slurmlab(t, ctx, "down", "--name", c.Name())
	require.EqualError(t, adding.Wait(), "exit status 1")
	assert.Empty(t, partsLabelled(t, "slurmlab.lab="+c.Name()))
}

func TestAHandleFollowsItsOwnLabAndNoOther(t *testing.T) {
	t.Parallel()
	yaml := compactYAML(smallestLabYAML)
	first, ctx := upLab(t, yaml)
	second, idle := attach(t, ctx, first.Name()), attach(t, ctx, first.Name())
	apply(t, ctx, first, edited(first, func(cfg *lab.Config) { cfg.Users = append(cfg.Users, "carol") }))
	apply(t, ctx, second, edited(second, func(cfg *lab.Config) { cfg.Users = append(cfg.Users, "dora") }))
	assert.Equal(t, []string{"alice", "bob", "carol", "dora"}, first.Config().Users)

	require.NoError(t, lab.Down(ctx, first.Name()))
	slurmlab(t, ctx, "up", "--name", first.Name(), "-f", labYAML(t, yaml))
	_, err := idle.Container("node1").Run(ctx, "touch", "/shared/reached")
	require.ErrorIs(t, err, lab.ErrNoLab)
	require.ErrorIs(t, idle.Login().Command(ctx, "touch", "/shared/reached").Run(), lab.ErrNoLab)
	require.ErrorIs(t, idle.WaitNode(ctx, "node1", lab.NodeDown), lab.ErrNoLab)
	assert.Empty(t, slurmlab(t, ctx, "exec", "--name", first.Name(), "--", "ls", "/shared"))
}

func TestATakenGPUBelongsToOneLaunch(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Name: "gpu", Count: 1, Max: 2, GPUs: lab.GPUs{"": 2}}}})
	node := c.Container("gpu1")
	devices := func() string { return run(t, ctx, node, "sh", "-c", "echo /dev/tty[0-9]") }

	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Nodes[0].GPUs = lab.GPUs{"": 4} }))
	require.ErrorContains(t, node.GPU(3).Take(ctx), "its GPUs are 0 to 1")
	require.NoError(t, node.GPU(0).Take(ctx))
	assert.Equal(t, "/dev/tty1", devices())

	// A Return that is given up as soon as it is in the journal.
	returning, giveUp := context.WithCancel(ctx)
	returned := make(chan error)
	go func() { returned <- node.GPU(0).Return(returning) }()
	awaitEvent(t, ctx, c, lab.EventGPUReturned)
	giveUp()
	if err := <-returned; err != nil {
		require.ErrorContains(t, c.Health(ctx), "the change of GPUs of gpu1 was interrupted")
	}
	require.NoError(t, node.GPU(0).Return(ctx))
	require.NoError(t, c.WaitNode(ctx, "gpu1", lab.NodeIdle))
	assert.Equal(t, "/dev/tty0 /dev/tty1", devices())

	require.NoError(t, node.GPU(1).Take(ctx))
	behindTheLabsBack(t, ctx, c, "gpu1", "rm", "--force")
	awaitEvent(t, ctx, c, lab.EventReady)
	require.NoError(t, c.WaitNode(ctx, "gpu1", lab.NodeIdle))
	assert.Equal(t, "/dev/tty0 /dev/tty1 /dev/tty2 /dev/tty3", devices())
}

func awaitEvent(t *testing.T, ctx context.Context, c *lab.Cluster, kind lab.EventKind) {
	t.Helper()
	require.NoError(t, c.Wait(ctx, "the event "+string(kind), func(ctx context.Context) error {
		events, err := c.Events(ctx)
		if !slices.ContainsFunc(events, func(e lab.Event) bool { return e.Kind == kind }) {
			return errors.Join(err, fmt.Errorf("the journal has %v", events))
		}
		return nil
	}))
}

func TestARollbackKeepsTheDeathOfADaemonThatItDidNotRestart(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "nodes: [{count: 1}]")
	failed := make(chan error)
	go func() {
		_, err := c.Apply(ctx, edited(c, func(cfg *lab.Config) {
			cfg.Nodes = append(cfg.Nodes, lab.NodeGroup{Name: "slow", PreStart: []string{"sleep", "600"}})
		}))
		failed <- err
	}()
	require.NoError(t, c.Wait(ctx, "the new node", func(ctx context.Context) error {
		_, err := c.Container("slow1").Run(ctx, "true")
		return err
	}))
	run(t, ctx, c.As("root").Accounting(), "pkill", "-KILL", "slurmdbd")
	require.ErrorContains(t, <-failed, "the old configuration is back in force")
	assert.ErrorContains(t, c.Health(ctx), "slurmdbd on accounting was killed by SIGKILL")
}

func TestUpStartsAGroupThatApplyMadeStatic(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "accounting: false\nnodes: [{name: a, count: 1, max: 2}, {name: b, max: 1}]")

	// The autoscaler says what holds it up, and that it is at work again.
	require.NoError(t, c.Controller().Stop(ctx))
	logSays := func(text string) {
		require.NoError(t, c.Wait(ctx, "the autoscaler's log", func(ctx context.Context) error {
			_, err := c.Login().Run(ctx, "grep", text, "/var/lib/slurmlab/data/logs/controller/autoscaler.log")
			return err
		}))
	}
	logSays("held up: no controller is running")
	require.NoError(t, c.Controller().Start(ctx))
	logSays("at work again")

	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Nodes[0].Max = 1 }))
	for host := range containerIDs(t, ctx, c) {
		behindTheLabsBack(t, ctx, c, host, "kill")
	}
	slurmlab(t, ctx, "up", "--name", c.Name())
	assert.Equal(t, "a1", slurmlab(t, ctx, "exec", "--name", c.Name(), "--", "srun", "-w", "a1", "hostname"))
}
