package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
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

// dealShards spreads a node's shards over its GPUs, as Slurm would. The result has their counts by type, for slurm.conf,
// and a line of gres.conf for each GPU, whose File is /dev/null while that GPU is taken.
func dealShards(group config.NodeGroup, device string) (counts map[string]int, lines []string) {
	// A step can ask for a type of shard only if slurm.conf names it. Slurm then wants some of every type.
	isTyped := group.Gres == nil && group.Shards >= group.GPUs.Total()
	counts = map[string]int{}
	left, types := group.Shards, gpuTypes(group)
	for i, kind := range types {
		count := left / (len(types) - i)
		if count == 0 {
			continue
		}
		line := "Name=" + config.Shard
		if !isTyped {
			kind = ""
		} else if kind != "" {
			line += " Type=" + kind
		}
		lines = append(lines, fmt.Sprintf("%s File=%s%d Count=%d", line, device, i, count))
		counts[kind], left = counts[kind]+count, left-count
	}
	return counts, lines
}

func shardLines(group config.NodeGroup, device string) []string {
	_, lines := dealShards(group, device)
	return lines
}
