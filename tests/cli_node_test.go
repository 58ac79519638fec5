//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestNodeAndDaemonCommands(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}})
	words := func(line string) []string { return append(strings.Fields(line), "--name", c.Name()) }
	completions := func(line string) []string {
		return strings.Fields(slurmlab(t, ctx, append(strings.Fields("__complete "+strings.Replace(line, "@", "--name "+c.Name(), 1)), "")...))
	}

	assert.Empty(t, slurmlab(t, ctx, words("node add gpu1 --cpus 8 --memory 20G --gpus a100:2,t4:1")...))
	node, err := c.Node(ctx, "gpu1")
	require.NoError(t, err)
	assert.Equal(t, 8, node.CPUs)
	assert.Equal(t, 20*lab.GiB, node.Memory)
	assert.Equal(t, lab.GPUs{"a100": 2, "t4": 1}, node.GPUs)
	assert.Equal(t, []string{"main"}, node.Partitions)

	assert.Subset(t, completions("node stop @"), []string{"controller", "node1", "gpu1"})
	assert.Contains(t, completions("daemon kill @"), "slurmctld")
	assert.Contains(t, completions("daemon kill slurmd @ --node"), "gpu1")

	slurmlab(t, ctx, words("node take-gpu gpu1 1")...)
	require.NoError(t, c.WaitNode(ctx, "gpu1", lab.NodeDrain))
	slurmlab(t, ctx, words("node return-gpu gpu1 1")...)
	assert.Equal(t, "3\n", outputOf(t, ctx, submit(t, ctx, c, "nvidia-smi -L | wc -l", "--gres=gpu:3")))
	slurmlab(t, ctx, words("node rm gpu1")...)
	assert.Empty(t, containerStateOf(t, ctx, c, "gpu1"))

	for _, verb := range []string{"pause", "resume", "isolate", "rejoin", "kill", "start", "restart", "stop", "start"} {
		slurmlab(t, ctx, words("node "+verb+" login")...)
	}
	assert.Equal(t, strings.Fields("paused resumed isolated rejoined killed started stopped started stopped started"), journalOf(t, ctx, c, "login"))
	for _, verb := range []string{"pause", "resume", "restart", "kill", "start", "stop"} {
		slurmlab(t, ctx, words("daemon "+verb+" slurmd --node node1")...)
	}
	assert.Equal(t, []string{"paused slurmd", "resumed slurmd", "stopped slurmd", "started slurmd", "killed slurmd", "started slurmd", "stopped slurmd"},
		journalOf(t, ctx, c, "node1"))
	slurmlab(t, ctx, words("daemon stop slurmdbd")...)
	assert.Empty(t, processIDs(t, ctx, c.Accounting(), "slurmdbd"))

	for line, complaint := range map[string]string{
		"node explode node1":        "unknown",
		"node stop":                 "takes NAME",
		"node stop node9":           `no container "node9"`,
		"node add n --cpus 0":       "--cpus",
		"node add n --memory lots":  "--memory",
		"node add n --gpus a100:x":  "--gpus",
		"node take-gpu node1 first": "not a GPU's index",
		"daemon stop slurmd":        "--node",
		"daemon stop httpd":         `no daemon is called "httpd"`,
	} {
		assert.Contains(t, slurmlabFails(t, ctx, words(line)...), complaint, line)
	}
}
