package slurm

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkRecordedPartitions(t *testing.T, run Run) {
	partitions, err := NewClient(run).Partitions(t.Context())
	require.NoError(t, err)
	for i, partition := range partitions {
		assert.Equal(t, partition.Name == "secret", partition.Fields.Get("Hidden") == "YES", partition.Name)
		partitions[i].Fields = nil
	}
	assert.ElementsMatch(t, []Partition{
		{Name: "main", Default: true, State: "UP", Nodes: []string{"gpu1", "node1", "node2", "node3"}},
		{Name: "short", State: "UP", Nodes: []string{"gpu1"}, MaxTime: 26*time.Hour + 3*time.Minute, DefaultTime: 10 * time.Minute},
		{Name: "secret", State: "UP", Nodes: []string{"node2"}},
		{Name: "elastic", State: "UP", Nodes: []string{"cloud1", "cloud2"}},
		{Name: "empty", State: "DOWN"},
	}, partitions)
}

func FuzzReadPartitions(f *testing.F) {
	for _, out := range recordedOutputs(f, "show partition") {
		f.Add(out)
	}
	f.Fuzz(func(t *testing.T, out string) {
		if partitions, err := NewClient(answering(out)).Partitions(t.Context()); err == nil && strings.HasPrefix(out, "PartitionName=") {
			assert.Len(t, partitions, 1+strings.Count(out, "\n\nPartitionName="))
		}
	})
}
