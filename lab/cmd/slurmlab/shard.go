package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/tools/suite"
)

// A shard is the value of --shard: the index-th of count parts of a run. The zero shard is the whole run.
type shard struct{ index, count int }

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

func (s *shard) Set(text string) error {
	if s.count != 0 {
		return errors.New("a run has one shard, and --shard was given twice")
	}
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return errors.New("write I/N with I from 1 to N, as in 2/4")
	}
	*s = shard{index, count}
	return nil
}

// has deals places out in turn, since neighbours tend to take about as long.
func (s *shard) has(place int) bool { return s.count == 0 || place%s.count == s.index-1 }

func (s *shard) modules(all []suite.Module) (mine []suite.Module) {
	for place, module := range all {
		if s.has(place) {
			mine = append(mine, module)
		}
	}
	return mine
}

// take deals the trials out in the order of their paths and versions, so that the order of the arguments does not matter.
func (s *shard) take(trials []trial) ([]trial, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(trials))
	for i, each := range trials {
		// From this folder, since each shard may have its checkout in another place.
		path := filepath.Clean(each.script.Path)
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
		keys[i] = path + "\x00" + each.cfg.Slurm
	}
	order := slices.Compact(slices.Sorted(slices.Values(keys)))
	var mine []trial
	for i, each := range trials {
		if place, _ := slices.BinarySearch(order, keys[i]); s.has(place) {
			mine = append(mine, each)
		}
	}
	return mine, nil
}
