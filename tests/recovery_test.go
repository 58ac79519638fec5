//go:build full

package tests

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
)

const labData = "/var/lib/slurmlab/data"

func killTogether(t *testing.T, ctx context.Context, c *lab.Cluster, names ...string) {
	t.Helper()
	var all errgroup.Group
	for _, name := range names {
		all.Go(func() error { return c.Container(name).Kill(ctx) })
	}
	require.NoError(t, all.Wait())
}

// awaitSaved comes before a kill that must lose nothing. slurmctld saves its jobs up to 5 s late,
// and after a kill takes one that has ended since for a job that lost its node.
func awaitSaved(t *testing.T, ctx context.Context, c *lab.Cluster) {
	t.Helper()
	name := rand.Text()
	marker := submit(t, ctx, c, "true", "--hold", "--job-name="+name)
	require.NoError(t, c.Wait(ctx, "slurmctld to save its jobs", func(ctx context.Context) error {
		_, err := c.As("root").Controller().Run(ctx, "grep", "-q", name, labData+"/controller/job_state")
		return err
	}))
	require.NoError(t, marker.Cancel(ctx))
}

func startInOrder(t *testing.T, ctx context.Context, c *lab.Cluster, names ...string) {
	t.Helper()
	for _, name := range names {
		require.NoError(t, c.Container(name).Start(ctx))
	}
}

// requireRecordedJob runs a job, and returns it once accounting has it as completed.
func requireRecordedJob(t *testing.T, ctx context.Context, c *lab.Cluster, options ...string) *lab.Job {
	t.Helper()
	job := submit(t, ctx, c, "echo ran", options...)
	require.Equal(t, "ran\n", outputOf(t, ctx, job))
	record, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	require.Equal(t, lab.Completed, record.State)
	return job
}

func TestKilledLabStartsAgainWhole(t *testing.T) {
	t.Parallel()
	// With this setting no version of slurmctld starts unless it has the accounts, from slurmdbd or from its own files.
	enforced := lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": {"associations"}}}
	c, ctx := startOwnLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}, Conf: enforced})
	root := c.As("root")

	// All at once, within seconds of the first start, and each back before the one that it depends on.
	unsaved := submit(t, ctx, c, "true", "--hold")
	run(t, ctx, c.Login(), "touch", "/shared/kept", "/home/alice/kept")
	killTogether(t, ctx, c, "controller", "accounting", "login", "node1")
	startInOrder(t, ctx, c, "node1", "login", "controller", "accounting")
	run(t, ctx, c.Login(), "ls", "/shared/kept", "/home/alice/kept")
	first := requireRecordedJob(t, ctx, c)
	assert.NotEqual(t, unsaved.ID, first.ID)

	// A job that follows a save comes too soon to be in the next.
	awaitSaved(t, ctx, c)
	unsaved = submit(t, ctx, c, "true", "--hold")
	slurmctld := c.Controller().Daemon(lab.Slurmctld)
	require.NoError(t, slurmctld.Kill(ctx))
	require.NoError(t, slurmctld.Start(ctx))
	held := submit(t, ctx, c, "true", "--hold")
	assert.Equal(t, "5", held.ID, "the ID after %s", unsaved.ID)

	// The files as a kill leaves them between the two steps of a save.
	const state = labData + "/controller/job_state"
	require.NoError(t, slurmctld.Stop(ctx))
	run(t, ctx, root.Controller(), "mv", state, state+".new")
	require.NoError(t, slurmctld.Start(ctx))
	assert.Equal(t, lab.Pending, jobInfoOf(t, ctx, held).State)
	record, err := first.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Equal(t, lab.Completed, record.State)

	// No kill cuts a file short, so that is still refused.
	require.NoError(t, slurmctld.Stop(ctx))
	run(t, ctx, root.Controller(), "truncate", "--size=60", state)
	var death *lab.DeathError
	require.ErrorAs(t, slurmctld.Start(ctx), &death)
	assert.Contains(t, death.Log, "Incomplete job")
}

func TestKilledYoungControllerIsReplacedByItsBackup(t *testing.T) {
	t.Parallel()
	c, ctx := startOwnLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}, BackupController: true})
	// The second job comes too soon after a save to be in one, and leaves no folder by which Slurm would know its ID.
	submit(t, ctx, c, "true", "--hold")
	run(t, ctx, c.Login(), "salloc", "--no-shell")
	require.NoError(t, c.Controller().Kill(ctx))
	require.NoError(t, c.WaitController(ctx, "backup"))
	held := submit(t, ctx, c, "true", "--hold")
	assert.Equal(t, "3", held.ID)
	require.NoError(t, c.Controller().Start(ctx))
	assert.Equal(t, lab.Pending, jobInfoOf(t, ctx, held).State)
}

// No kill can be aimed at these moments, so the test leaves the volume as each of them would.
func TestKilledFirstStartIsFinished(t *testing.T) {
	t.Parallel()
	c, ctx := startOwnLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}, Users: []string{"carol"}})
	onVolume := func(lines string) { run(t, ctx, c.As("root").Login(), "bash", "-ec", "cd "+labData+"; "+lines) }
	awaitAccounts := func() {
		require.NoError(t, c.Wait(ctx, "the accounts to be made", func(ctx context.Context) error {
			_, err := c.As("root").Login().Run(ctx, "test", "-e", labData+"/ready/slurmdbd")
			return err
		}))
		assert.Equal(t, []string{"carol", "root"}, strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "user", "format=user")))
	}
	killTogether(t, ctx, c, "controller", "accounting")

	// In the middle of the database's copy.
	onVolume("rm -f ready/* accounts-begun; mv mariadb mariadb.new; rm mariadb.new/ibdata1")
	startInOrder(t, ctx, c, "accounting")
	awaitAccounts()

	// At the end of the accounts script: the container, and then one daemon.
	killTogether(t, ctx, c, "accounting")
	onVolume("rm ready/slurmdbd")
	startInOrder(t, ctx, c, "accounting")
	awaitAccounts()
	require.NoError(t, c.Accounting().Daemon(lab.MariaDB).Kill(ctx))
	onVolume("rm ready/slurmdbd")
	startInOrder(t, ctx, c, "accounting")
	awaitAccounts()

	// At the end of the making of the keys, and while slurmctld wrote its very first file.
	killTogether(t, ctx, c, "accounting", "node1")
	onVolume("rm made; find controller -mindepth 1 ! -name clustername -delete; : >controller/clustername")
	killTogether(t, ctx, c, "login")
	all, starting := errgroup.WithContext(ctx)
	for _, name := range []string{"login", "node1", "accounting", "controller"} {
		all.Go(func() error { return c.Container(name).Start(starting) })
	}
	require.NoError(t, all.Wait())
	requireRecordedJob(t, ctx, c)
	require.NoError(t, c.Health(ctx))
}

func TestRestartedNodeIsTheBootThatSlurmAwaits(t *testing.T) {
	t.Parallel()
	// With ReturnToService=0 a boot that Slurm did not expect would take the node down.
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}, Conf: lab.Conf{
		Slurm: lab.Settings{"RebootProgram": {"/bin/true"}, "ReturnToService": {"0"}, "SlurmdTimeout": {"300"}},
	}})
	node := c.Container("node1")

	run(t, ctx, c.As("root").Login(), "scontrol", "reboot", "node1")
	require.NoError(t, c.Wait(ctx, "Slurm to issue the reboot", func(ctx context.Context) error {
		shown, err := c.Login().Run(ctx, "scontrol", "show", "node", "node1")
		if strings.Contains(shown, "REBOOT_ISSUED") {
			return nil
		}
		return errors.Join(err, errors.New(shown))
	}))
	require.NoError(t, node.Restart(ctx))
	require.Contains(t, run(t, ctx, c.Login(), "scontrol", "show", "node", "node1"), "State=IDLE ")
	require.NoError(t, node.Restart(ctx))
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}

func TestRestartedNodeFinishesPoweringUp(t *testing.T) {
	t.Parallel()
	gate := []string{"sh", "-c", "touch /shared/booting; until [ -e /shared/gate ]; do sleep 0.1; done"}
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Name: "node", Max: 1, PostStart: gate}}})
	node, slurmctld := c.Container("node1"), c.Controller().Daemon(lab.Slurmctld)
	awaitFile := func(on *lab.Container, path string) {
		require.NoError(t, c.Wait(ctx, path, func(ctx context.Context) error {
			_, err := on.ReadFile(ctx, path)
			return err
		}))
	}
	job := submit(t, ctx, c, "hostname", "--no-requeue")
	awaitFile(c.Login(), "/shared/booting")

	// With the controller away, the node's first slurmd ends unheard.
	require.NoError(t, slurmctld.Stop(ctx))
	openGate(t, ctx, c)
	awaitFile(node, "/run/slurmlab/slurmd-started")
	require.NoError(t, node.Kill(ctx))
	require.NoError(t, slurmctld.Start(ctx))
	require.NoError(t, node.Start(ctx))
	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
}

func TestStartNamesTheIsolation(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, smallestLab)
	for name, daemon := range map[string]lab.DaemonName{"node1": lab.Slurmd, "controller": lab.Slurmctld} {
		container := c.Container(name)
		require.NoError(t, container.Daemon(daemon).Stop(ctx))
		require.NoError(t, container.Isolate(ctx))
		require.ErrorContains(t, container.Daemon(daemon).Start(ctx), name+" is isolated: rejoin it first")
		require.ErrorContains(t, container.Restart(ctx), "it is isolated: rejoin it first")
		require.Equal(t, lab.ContainerRunning, containerStateOf(t, ctx, c, name))
		require.NoError(t, container.Kill(ctx))
		require.ErrorContains(t, container.Start(ctx), "it is isolated: rejoin it first")
		require.NoError(t, container.Rejoin(ctx))
		require.NoError(t, container.Start(ctx))
	}
	require.NoError(t, c.Login().Isolate(ctx))
	require.NoError(t, c.Login().Restart(ctx))
	require.NoError(t, c.Login().Rejoin(ctx))
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}

func TestNodeReturnsWhateverElseWasAway(t *testing.T) {
	t.Parallel()
	// With so long a timeout, Slurm will not ask the node to register by itself.
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}, Conf: lab.Conf{Slurm: lab.Settings{"SlurmdTimeout": {"300"}}}})
	node := c.Container("node1")
	giveUp := func() {
		run(t, ctx, c.As("root").Controller(), "scontrol", "update", "NodeName=node1", "State=DOWN", "Reason=Not responding")
	}

	require.NoError(t, node.Daemon(lab.Munged).Kill(ctx))
	giveUp()
	require.NoError(t, node.Start(ctx))
	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeIdle))

	giveUp()
	require.NoError(t, c.Controller().Isolate(ctx))
	require.NoError(t, c.Controller().Rejoin(ctx))
	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeIdle))

	for _, other := range []*lab.Container{c.Login(), c.Controller()} {
		require.NoError(t, other.Daemon(lab.Munged).Kill(ctx))
		require.NoError(t, node.Daemon(lab.Slurmd).Restart(ctx))
		require.NoError(t, other.Start(ctx))
	}
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}

func TestASuspendedJobOutlivesNeitherItsNodeNorItsLab(t *testing.T) {
	t.Parallel()
	c, ctx := startOwnLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 4}}})
	for _, node := range []string{"node1", "node2", "node3", "node4"} {
		job, _ := beginGatedJob(t, ctx, c, "-w", node)
		run(t, ctx, c.As("root").Login(), "scontrol", "suspend", job.ID)
		require.NoError(t, c.Wait(ctx, "the job to freeze", func(ctx context.Context) error {
			_, err := c.As("root").Container(node).Run(ctx, "grep", "-rqE", "FROZEN|frozen 1", "--include=freezer.state", "--include=cgroup.events", "/sys/fs/cgroup")
			return err
		}))
	}
	require.NoError(t, c.Container("node3").Pause(ctx))
	require.NoError(t, c.Container("node4").Pause(ctx))
	require.NoError(t, c.Container("node1").Kill(ctx))
	require.NoError(t, c.Container("node3").Kill(ctx))
	require.NoError(t, c.Close())
}
