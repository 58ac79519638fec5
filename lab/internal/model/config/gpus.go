package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
)

// ParseGPUs reads counts by type, such as "a100:2,t4:1". A bare count is of untyped GPUs.
// It also reads Slurm's form, "gpu:a100:2,shard:8". The shards keep their key, for the group to take them out.
func ParseGPUs(text string) (GPUs, error) {
	gpus := GPUs{}
	// In Slurm's form the first word of each entry is a resource, and not a type.
	inSlurmsForm := slurmsForm.MatchString(text)
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		colon := strings.LastIndex(entry, ":")
		count, err := strconv.Atoi(entry[colon+1:])
		if err != nil || colon == 0 {
			return nil, fmt.Errorf("%q is not a GPU count: write it as 2, a100:2 or a100:2,t4:1", entry)
		}
		key := entry[:max(0, colon)]
		gpuType := plainType(key)
		if _, isShard := shardKey(key); !isShard {
			if inSlurmsForm && key != "" && key == gpuType {
				return nil, fmt.Errorf("%.60q is no GPU in Slurm's form: write gpu:%.60[1]s if it is one, or else %s", entry, otherResources)
			}
			if err := checkGPUType(gpuType); err != nil {
				return nil, err
			}
		}
		if _, twice := gpus[gpuType]; twice {
			return nil, fmt.Errorf("%q gives a GPU type twice", text)
		}
		gpus[gpuType] = count
	}
	if maps.Equal(gpus, GPUs{"": 0}) {
		return nil, nil
	}
	if err := gpus.check(); err != nil {
		return nil, err
	}
	return gpus, nil
}

var slurmsForm = regexp.MustCompile(`(?i)(^|,)\s*gpu:`)

const otherResources = "declare it with Gres+ in the group's conf and GresTypes+ in conf.slurm"

func notAGPU(name string) error {
	return fmt.Errorf("%.60s is a resource of its own, and no type of GPU: %s", name, otherResources)
}

// checkGPUType refuses the names of the other resources for which Slurm has a plugin.
func checkGPUType(gpuType string) error {
	name, _, _ := strings.Cut(gpuType, ":")
	if _, isShard := shardKey(name); isShard {
		return fmt.Errorf("%s is no type of GPU: write shard:COUNT, or set shards", name)
	}
	if slices.Contains([]string{"mps", "nic", "mic"}, strings.ToLower(name)) {
		return notAGPU(name)
	}
	return naming.GPUType.CheckOptional(gpuType)
}

// plainType drops "gpu", which is Slurm's name for the resource and not a type.
func plainType(gpuType string) string {
	for {
		name, rest, _ := strings.Cut(gpuType, ":")
		if !strings.EqualFold(name, "gpu") {
			return gpuType
		}
		gpuType = rest
	}
}

func (g GPUs) withPlainTypes() GPUs {
	if g == nil {
		return nil
	}
	plain := GPUs{}
	for gpuType, count := range g {
		plain[plainType(gpuType)] = count
	}
	return plain
}

// String writes the counts as ParseGPUs reads them.
func (g GPUs) String() string {
	var entries []string
	for _, gpuType := range slices.Sorted(maps.Keys(g)) {
		entries = append(entries, strings.TrimPrefix(fmt.Sprintf("%s:%d", gpuType, g[gpuType]), ":"))
	}
	return strings.Join(entries, ",")
}

func (g GPUs) check() error {
	g = NodeGroup{GPUs: g}.withShardsApart().GPUs
	given := len(g)
	if g = g.withPlainTypes(); len(g) < given {
		return errors.New("a GPU type is given twice, with and without \"gpu\"")
	}
	for _, gpuType := range slices.Sorted(maps.Keys(g)) {
		if gpuType == "" && len(g) > 1 {
			return errors.New("a node cannot have both typed and untyped GPUs")
		}
		if err := checkGPUType(gpuType); err != nil {
			return err
		}
		if count := g[gpuType]; count < 1 || count > maxGPUs {
			return fmt.Errorf("a GPU count is from 1 to %d, not %d", maxGPUs, count)
		}
	}
	if total := g.Total(); total > maxGPUs {
		return fmt.Errorf("%d GPUs are more than the %d that a node can have", total, maxGPUs)
	}
	return nil
}

// Total counts the GPUs of every type.
func (g GPUs) Total() int {
	total := 0
	for _, count := range g {
		total += count
	}
	return total
}
