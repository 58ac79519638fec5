// Package fold keeps a listing of many hosts short: those that are alike share a row, under a host list. It is pure.
package fold

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Few is the most hosts that are listed one by one.
const Few = 32

// By groups the items that have one key, in the order in which the keys first appear.
func By[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		place, known := places[k]
		if !known {
			place, places[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

// Many is By for more than Few items. Otherwise each is a group of its own.
func Many[T any, K comparable](items []T, key func(T) K) [][]T {
	if len(items) <= Few {
		return slices.Collect(slices.Chunk(items, 1))
	}
	return By(items, key)
}

// Names returns each item's name once, with n2 before n10.
func Names[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(strings.Compare(stem(a), stem(b)), len(a)-len(b), strings.Compare(a, b))
	})
	return slices.Compact(names)
}

// Lists writes names as up to most host lists, each within width unless it is a single name. If they do not all fit,
// a further line counts the rest.
func Lists(names []string, width, most int) []string {
	var lines []string
	for len(names) > 0 && len(lines) < most {
		fit := len(names)
		if tooLong := func(n int) bool { return len(slurm.CompressHostList(names[:n+1])) > width }; tooLong(fit - 1) {
			fit = max(1, sort.Search(fit, tooLong))
		}
		lines, names = append(lines, slurm.CompressHostList(names[:fit])), names[fit:]
	}
	if len(names) > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", len(names)))
	}
	return lines
}

// List is Lists on one line.
func List(names []string, width int) string { return strings.Join(Lists(names, width, 1), " ") }
