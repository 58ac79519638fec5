package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestShardsAreDealtOverTheGPUs(t *testing.T) {
	p := planOf(t, config.Config{
		Nodes: []config.NodeGroup{{Name: "g", Max: 1, GPUs: config.GPUs{"a100": 2}, Shards: 5}},
		Conf:  config.Conf{Slurm: config.Settings{"GresTypes": {"nic"}}},
	})
	for _, want := range []string{"\nGresTypes=nic,gpu,shard\n", " Gres=gpu:a100:2,shard:a100:5 ", "gres/shard"} {
		assert.Contains(t, p.slurmConf(), want)
	}
	assert.Equal(t, "NodeName=g1 Name=gpu Type=a100 File=/dev/tty[0-1]\n"+
		"NodeName=g1 Name=shard Type=a100 File=/dev/tty0 Count=2\nNodeName=g1 Name=shard Type=a100 File=/dev/tty1 Count=3\n", p.controllerGresConf())
	assert.Equal(t, "gpu:a:1,gpu:b:1,shard:1", nodeShape(config.NodeGroup{GPUs: config.GPUs{"a": 1, "b": 1}, Shards: 1}).Get("Gres"))
	assert.NotContains(t, planOf(t, config.Config{}).slurmConf(), "shard")
}

func TestAStoredLabKeepsTheGPUsThatItCalledShard(t *testing.T) {
	p := planOf(t, config.Config{})
	p.Config.Nodes[0].GPUs = config.GPUs{"a100": 2, "shard": 8}
	assert.Contains(t, p.Clone().slurmConf(), " Gres=gpu:a100:2,gpu:shard:8 ")
	assert.False(t, p.KnowsShards())
}
