package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// Shard is Slurm's name for a share of a GPU.
	Shard     = "shard"
	maxShards = 1 << 20
)

// shardKey reports whether a key of GPUs is Slurm's "shard" or "shard:TYPE", and so names no GPU.
func shardKey(key string) (gpuType string, isShard bool) {
	name, gpuType, _ := strings.Cut(key, ":")
	return gpuType, strings.EqualFold(name, Shard) || strings.EqualFold(name, "shards")
}

// withShardsApart moves the shards that a valid group gives among its GPUs to Shards.
func (g NodeGroup) withShardsApart() NodeGroup {
	g.GPUs = maps.Clone(g.GPUs)
	for key, count := range g.GPUs {
		if _, isShard := shardKey(key); isShard {
			g.Shards = count
			delete(g.GPUs, key)
		}
	}
	return g
}

func (g NodeGroup) checkShards() error {
	field, given := "Shards", g.Shards != 0
	gpus := g.withShardsApart().GPUs.withPlainTypes()
	for _, key := range slices.Sorted(maps.Keys(g.GPUs)) {
		switch gpuType, isShard := shardKey(key); {
		case !isShard:
		case given:
			return fieldErrorf("GPUs", "the shards are given twice: give one count, which all the node's GPUs share")
		case gpuType != "" && (len(gpus) != 1 || gpus[gpuType] == 0):
			return fieldErrorf("GPUs", "%.60q: shards are spread over all the node's GPUs, so give them no type", key)
		default:
			field, given = "GPUs", true
		}
	}
	count := g.withShardsApart().Shards
	if count > 0 && len(gpus) == 0 {
		return inField(field, errors.New("shards are shares of a node's GPUs, and it has none"))
	}
	return inField(field, checkCount(count, maxShards, "shards that a node can have"))
}

// CheckResources refuses a resolved group whose GPUs or shards do not go with the user's settings.
func (g NodeGroup) CheckResources(conf Conf) error {
	gresConf := slurm.ConfOf(conf.Gres).Lines() + strings.Join(g.Gres, "\n")
	if err := checkEach(g.Gres, func(line string) error { return checkGresLine(line, gresConf) }); err != nil {
		return inField("Gres", err)
	}
	users := slurm.ConfOf(conf.Slurm)
	for name := range strings.SplitSeq(users.Get("GresTypes"), ",") {
		if name != "" && g.GPUs[name] > 0 {
			return inField("GPUs", notAGPU(name))
		}
	}
	if selector := users.Get("SelectType"); g.Shards > 0 && selector != "" && !strings.HasSuffix(selector, "cons_tres") {
		return inField("Shards", fmt.Errorf("shards need SelectType=select/cons_tres, not %s", selector))
	}
	return nil
}
