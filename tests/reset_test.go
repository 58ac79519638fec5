package tests

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// visibleState is all that a user can see of a lab, less what differs between any two new ones.
func visibleState(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	seen := map[string]string{"slurm": run(t, ctx, c.Login(), "bash", "-ec", `
		squeue -t all; sacct -aS 1970-01-02; scontrol show reservation
		sinfo -N -o '%N %T %c %m %G %E %P'; sacctmgr -P show assoc format=account,user; sacctmgr -P show qos format=name
		find /shared /home`)}
	containers, err := c.Containers(ctx)
	require.NoError(t, err)
	for _, each := range containers {
		seen[each.Name] = string(each.State) + "\n" + run(t, ctx, c.Container(each.Name), "bash", "-ec", `
			cat /etc/passwd /etc/group; sort /etc/hosts; find /tmp /var/tmp /dev/shm /etc/slurm /dev/tty* | sort; ipcs
			cat /etc/slurm/slurm.conf /etc/issue; ls /opt /sys/class/net | tr -d 0-9; cut -d' ' -f5 /proc/self/mountinfo | sort
			pgrep -c stray || true`)
	}
	return seen
}

func containerIDs(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	containers, err := c.Containers(ctx)
	require.NoError(t, err)
	ids := map[string]string{}
	for _, each := range containers {
		ids[each.Name] = each.ID
	}
	return ids
}

func TestResetLeavesNoTrace(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 3}}})
	fresh, ids := visibleState(t, ctx, c), containerIDs(t, ctx, c)
	root := c.As("root")
	const keyFile = "/var/lib/slurmlab/data/keys/munge.key"
	oldKey, err := root.Login().ReadFile(ctx, keyFile)
	require.NoError(t, err)

	_, err = submit(t, ctx, c, "true").WaitRecord(ctx)
	require.NoError(t, err)
	suspended := submit(t, ctx, c, "sleep 600", "-w", "node1")
	require.NoError(t, suspended.WaitState(ctx, lab.Running))
	require.NoError(t, c.AddAccount(ctx, "physics"))
	require.NoError(t, c.AddUser(ctx, "carol", "physics"))
	run(t, ctx, root.Login(), "bash", "-ec", `
		scontrol suspend `+suspended.ID+`
		sacctmgr -i add qos urgent
		scontrol create reservation ReservationName=r StartTime=now Duration=10 Users=bob Nodes=node2
		scontrol update NodeName=node3 State=DRAIN Reason=broken`)
	for name := range ids {
		run(t, ctx, root.Container(name), "bash", "-ec", `
			touch /tmp/x /var/tmp/.x /dev/shm/x /shared/$HOSTNAME /home/alice/$HOSTNAME /etc/slurm/x
			echo '# edited' >>/etc/slurm/slurm.conf; ipcmk -Q
			cp /usr/bin/bash /tmp/stray; setsid -f /tmp/stray -c 'trap "" TERM; while :; do sleep 600; done'`)
	}
	run(t, ctx, root.Container("node1"), "mount", "-t", "tmpfs", "tmpfs", "/mnt")
	for name, dirty := range visibleState(t, ctx, c) {
		require.NotEqual(t, fresh[name], dirty, "visibleState must see the dirt on %s", name)
	}
	require.NoError(t, c.Container("node1").Isolate(ctx))
	require.NoError(t, c.Container("node2").Pause(ctx))
	require.NoError(t, c.Container("node3").Kill(ctx))
	require.NoError(t, c.Accounting().Daemon(lab.Slurmdbd).Kill(ctx))
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Pause(ctx))

	require.NoError(t, c.Reset(ctx, c.Config()))

	assert.Equal(t, fresh, visibleState(t, ctx, c))
	assert.Equal(t, ids, containerIDs(t, ctx, c))
	newKey, err := root.Login().ReadFile(ctx, keyFile)
	require.NoError(t, err)
	assert.NotEqual(t, oldKey, newKey)
	first := submit(t, ctx, c, "srun hostname", "-N3")
	assert.Equal(t, "1", first.ID)
	assert.ElementsMatch(t, []string{"node1", "node2", "node3"}, strings.Fields(outputOf(t, ctx, first)))
}

func TestResetToAnotherConfig(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	fresh, ids := visibleState(t, ctx, c), containerIDs(t, ctx, c)

	require.NoError(t, c.Reset(ctx, lab.Config{
		Users: []string{"dora"},
		Nodes: []lab.NodeGroup{{Count: 1, GPUs: lab.GPUs{"t4": 2}}, {Name: "big", CPUs: 64}},
		Conf:  lab.Conf{Slurm: lab.Settings{"FirstJobId": {"500"}}},
		Files: map[string]lab.File{"/etc/issue": {Content: []byte("replaced")}, "/opt/tool/bin/added": {}},
	}))
	job := submit(t, ctx, c, `echo $USER $SLURM_JOB_ID $SLURM_JOB_GPUS $(cat /etc/issue)`, "--gres=gpu:t4:2")
	assert.Equal(t, "dora 500 0,1 replaced\n", outputOf(t, ctx, job))
	now := containerIDs(t, ctx, c)
	assert.Equal(t, ids["node1"], now["node1"])
	assert.Contains(t, now, "big1")
	assert.NotContains(t, now, "node2")

	err := c.Reset(ctx, lab.Config{Isolated: true})
	require.ErrorIs(t, err, lab.ErrNeedsNewLab)
	assert.ErrorContains(t, err, "isolated")
	require.NoError(t, job.WaitState(ctx, lab.Completed), "a refused reset changes nothing")

	for name := range now {
		require.NoError(t, c.Container(name).Kill(ctx))
	}
	require.NoError(t, c.Reset(ctx, laidOut(lab.Config{})))
	assert.Equal(t, fresh, visibleState(t, ctx, c))
}

func TestLabsAreReusedUnlessRootMayHaveChangedThem(t *testing.T) {
	if ranAlone(t) { // so that no other test takes the idle lab in between
		return
	}
	cfg := compact(lab.Config{Shared: []string{"/reuse"}, NoAccounting: true, Nodes: []lab.NodeGroup{{}}})
	use := func(command string, then ...lab.Config) (name string) {
		t.Run("use", func(t *testing.T) {
			c, ctx := newLab(t, cfg)
			name = c.Name()
			run(t, ctx, c.Login(), "bash", "-ec", "test ! -e /reuse/mark; test ! -e /usr/mark; "+command)
			for _, next := range then {
				require.NoError(t, c.Reset(ctx, next))
			}
		})
		return name
	}
	withProlog := cfg
	withProlog.Conf.Slurm = lab.Settings{"Prolog": {"/bin/true"}}

	first := use("touch /reuse/mark")
	assert.Equal(t, first, use("sudo touch /usr/mark", cfg))
	second := use("true", withProlog, cfg)
	assert.NotEqual(t, first, second, "after sudo")
	assert.NotEqual(t, second, use("true"), "after a prolog")
}
