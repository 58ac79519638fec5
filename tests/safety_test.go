//go:build full

package tests

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestNoContainerHasMoreThanItNeeds(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{REST: true, BackupController: true, Nodes: []lab.NodeGroup{{Count: 1, GPUs: lab.GPUs{"": 1}}}})
	containers, err := c.Containers(ctx)
	require.NoError(t, err)
	require.Len(t, containers, 5)
	published := 0
	for _, each := range containers {
		inspected, err := engineWitness(t).ContainerInspect(ctx, each.ID, client.ContainerInspectOptions{})
		require.NoError(t, err)
		host := inspected.Container.HostConfig
		assert.False(t, host.Privileged, each.Name)
		assert.Empty(t, host.Devices, each.Name)
		assert.False(t, host.PidMode.IsHost() || host.IpcMode.IsHost() || host.NetworkMode.IsHost() || host.CgroupnsMode.IsHost(), each.Name)
		if each.Role == lab.RoleNode {
			assert.Equal(t, []string{"SYS_ADMIN", "SYS_NICE", "SYS_PTRACE"}, slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(strings.Join(host.CapAdd, " "), "CAP_", ""))))
			assert.Equal(t, []string{"apparmor=unconfined"}, host.SecurityOpt)
		} else {
			assert.Empty(t, host.CapAdd, each.Name)
			assert.Empty(t, host.SecurityOpt, each.Name)
		}
		// With no bind mount there is no Docker socket, wherever the host keeps it.
		assert.Empty(t, host.Binds, each.Name)
		require.NotEmpty(t, inspected.Container.Mounts)
		for _, m := range inspected.Container.Mounts {
			assert.Contains(t, []mount.Type{mount.TypeVolume, mount.TypeTmpfs}, m.Type, "%s on %s", m.Destination, each.Name)
		}
		assert.False(t, host.PublishAllPorts, each.Name)
		for port, bindings := range inspected.Container.NetworkSettings.Ports {
			for _, binding := range bindings {
				published++
				assert.True(t, binding.HostIP.IsLoopback(), "%s of %s is published on %s", port, each.Name, binding.HostIP)
			}
		}
		// Ryuk removes what has these labels, and a lab may have to outlive it.
		for label := range maps.Keys(inspected.Container.Config.Labels) {
			assert.NotContains(t, label, "org.testcontainers", each.Name)
		}
	}
	assert.Equal(t, 1, published, "slurmrestd's port, and no other")
}

func TestTwoLabsShareNothing(t *testing.T) {
	t.Parallel()
	one, _ := newLab(t, smallestLab)
	other, ctx := newLab(t, smallestLab)

	for _, key := range []string{"munge.key", "jwt.key"} {
		sum := func(c *lab.Cluster) string {
			return run(t, ctx, c.Login(), "sudo", "sha256sum", "/var/lib/slurmlab/data/keys/"+key)
		}
		assert.NotEqual(t, sum(one), sum(other))
	}
	const decode = `unmunge <<<"$0"`
	credential := run(t, ctx, one.Login(), "munge", "--no-input")
	_, err := other.Login().Run(ctx, "bash", "-c", decode, credential)
	assert.ErrorContains(t, err, "Invalid credential")
	run(t, ctx, one.Controller(), "bash", "-c", decode, credential)

	for _, labs := range [][2]*lab.Cluster{{one, other}, {other, one}} {
		home, stranger := labs[0], labs[1]
		address := strings.Fields(run(t, ctx, home.Login(), "getent", "hosts", "controller"))[0]
		run(t, ctx, home.Login(), "bash", "-c", ": <>/dev/tcp/"+address+"/6817")
		// The engine drops such packets, so only a time limit ends the attempt.
		_, err := stranger.Login().Run(ctx, "timeout", "2", "bash", "-c", ": <>/dev/tcp/"+address+"/6817")
		var exit *lab.ExitError
		assert.ErrorAs(t, err, &exit, "%s reached %s", stranger.Name(), home.Name())
	}

	require.NoError(t, one.Login().WriteFile(ctx, "mine", nil, 0o644))
	assert.Empty(t, run(t, ctx, other.Login(), "ls", "/shared"))
}
