package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShardsAreNoGPUs(t *testing.T) {
	for _, group := range []string{
		"gpus: {a100: 2}, shards: 8", "gpus: 'gpu:a100:2,shard:8'", "gpus: 'a100:2, Shard:8'", "gpus: {a100: 2, shard: 8}",
		"gpus: 'shard:a100:8,gpu:a100:2'", "gpus: 'gpu:a100:2', shards: 'shard:8'",
	} {
		c, err := decodeConfig([]byte("nodes: [{"+group+"}]"), "lab.yaml")
		require.NoError(t, err, group)
		assert.Equal(t, []NodeGroup{{GPUs: GPUs{"a100": 2}, Shards: 8}}, c.Nodes, group)
	}
	gpus, err := ParseGPUs("gpu:2,shard:100")
	require.NoError(t, err)
	node, err := NodeGroup{Name: "n", GPUs: gpus}.ResolveSingle()
	require.NoError(t, err)
	assert.Equal(t, GPUs{"": 2}, node.GPUs)
	assert.Equal(t, 100, node.Shards)
	assert.Len(t, gpus, 2, "the caller's map stays as it was")
}

func TestNoOtherResourceBecomesAGPU(t *testing.T) {
	for text, cause := range map[string]string{
		"nodes: [{gpus: 'a100:2,mps:50'}]":                                       "mps is a resource of its own",
		"nodes: [{gpus: {a100: 2, NIC: 1}}]":                                     "NIC is a resource of its own",
		"nodes: [{gpus: 'gpu:a100:2,fpga:1'}]":                                   `"fpga:1" is no GPU`,
		"nodes: [{gpus: 'fpga:xilinx:1'}]":                                       "not a valid GPU type",
		"{nodes: [{gpus: {fpga: 1}}], conf: {slurm: {GresTypes+: fpga}}}":        "fpga is a resource of its own",
		"nodes: [{gpus: 'gpu:shard:8'}]":                                         "shard is no type of GPU",
		"nodes: [{gpus: {'gpu:shard': 8}}]":                                      "shard is no type of GPU",
		"nodes: [{gpus: 'shard:8'}]":                                             "it has none",
		"nodes: [{shards: 8}]":                                                   "nodes[0].shards: shards are shares",
		"nodes: [{gpus: 1, shards: -1}]":                                         "negative",
		"nodes: [{gpus: 'gpu:1,shard:2', shards: 8}]":                            "given twice",
		"nodes: [{gpus: 'gpu:a:1,gpu:b:1,shard:a:2'}]":                           "give them no type",
		"{nodes: [{gpus: 1, shards: 2}], conf: {slurm: {SelectType: a/linear}}}": "shards need SelectType",
	} {
		_, err := decodeConfig([]byte(text), "lab.yaml")
		assert.ErrorContains(t, err, cause, text)
	}
}
