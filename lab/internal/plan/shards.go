package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ShardResource is accounting's name for shards. A lab that has once tracked it goes on knowing them,
// so that slurm.conf stays the same when an added node comes or goes.
const ShardResource = "gres/" + config.Shard

// KnowsShards reports whether slurm.conf lets a node have shards.
func (p *Lab) KnowsShards() bool { return listsShards(p.SlurmSettings()) }

func listsShards(conf *slurm.Conf) bool {
	return slices.Contains(strings.Split(conf.Get("GresTypes"), ","), config.Shard)
}

// keepShards adds what shards need to GresTypes, which the user may have set for another purpose.
func (p *Lab) keepShards(conf *slurm.Conf) {
	hasShards := slices.ContainsFunc(p.Config.Nodes, func(g config.NodeGroup) bool { return g.Shards > 0 })
	// With another selector, slurmctld refuses the very name.
	if (hasShards || slices.Contains(p.Accounted.GPUs, ShardResource)) && strings.HasSuffix(conf.Get("SelectType"), "cons_tres") {
		conf.Extend("GresTypes", "gpu", config.Shard)
	}
}

// shardLines deal out a node's shards in gres.conf, as Slurm would. Each GPU has a line, which goes when that GPU is taken.
func shardLines(group config.NodeGroup) (lines []string) {
	left, gpus := group.Shards, group.GPUs.Total()
	for i := range gpus {
		if count := left / (gpus - i); count > 0 {
			lines = append(lines, fmt.Sprintf("Name=%s File=/dev/tty%d Count=%d", config.Shard, i, count))
			left -= count
		}
	}
	return lines
}
