package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkRecordedNodes(t *testing.T, run Run) {
	list, err := NewClient(run).Nodes(t.Context())
	require.NoError(t, err)
	require.Len(t, list, 6)
	nodes := map[string]Node{}
	for _, node := range list {
		nodes[node.Name] = node
	}

	gpu := nodes["gpu1"]
	assert.NotZero(t, gpu.SlurmdStart)
	assert.Equal(t, Node{
		Name: "gpu1", States: []string{Mixed}, CPUs: 8, AllocatedCPUs: 1, MemoryMiB: 8 << 10,
		GPUs: map[string]int{"a100": 2, "t4": 1}, Features: []string{"fast", "big"}, Partitions: []string{"main", "short"},
		SlurmdStart: gpu.SlurmdStart, Fields: gpu.Fields,
	}, gpu)
	assert.Equal(t, "gpu:a100:1(IDX:0),gpu:t4:0(IDX:N/A)", gpu.Fields.Get("GresUsed"))
	assert.Contains(t, gpu.Fields.Get("CfgTRES"), "cpu=8,mem=8G")

	drained := nodes["node2"]
	assert.Equal(t, []string{Idle, Drain}, drained.States)
	assert.Equal(t, "bad disk State=IDLE\nNodeName=ghost [see log]", drained.Reason)
	assert.Equal(t, "rack 4 CPUTot=99", drained.Fields.Get("Comment"))
	assert.Equal(t, []string{"4"}, drained.Fields.All("CPUTot"))
	assert.Empty(t, drained.GPUs)
	assert.Empty(t, drained.Features)

	down := nodes["node3"]
	assert.True(t, down.Is(Down))
	assert.False(t, down.Is(Idle))
	assert.Equal(t, "gone", down.Reason)
	assert.Zero(t, down.SlurmdStart)

	assert.Equal(t, []string{Idle, "CLOUD", PoweredDown}, nodes["cloud2"].States)
	assert.Equal(t, map[string]int{"": 2}, nodes["cloud2"].GPUs)
}

func TestABadValueIsReportedWithItsKey(t *testing.T) {
	_, err := NewClient(answering("NodeName=a\n   CPUTot=1\n\nNodeName=b\n   CPUTot=many\n")).Nodes(t.Context())
	require.ErrorContains(t, err, "entry 2: CPUTot: ")
}

func FuzzReadNodes(f *testing.F) {
	for _, out := range recordedOutputs(f, "show node") {
		f.Add(out)
	}
	f.Fuzz(func(t *testing.T, out string) {
		if nodes, err := NewClient(answering(out)).Nodes(t.Context()); err == nil && strings.HasPrefix(out, "NodeName=") {
			assert.Len(t, nodes, 1+strings.Count(out, "\n\nNodeName="))
		}
	})
}
