package config

import (
	"fmt"
	"strings"
)

// unknownKey suggests the known key that is nearest, or lists them all when none is near.
func unknownKey(key string, known []string) error {
	typed := strings.ToLower(key[:min(len(key), 64)])
	nearest, least := "", max(2, len(typed)/3)+1
	for _, candidate := range known {
		folded := strings.ToLower(candidate)
		distance := editDistance(typed, folded)
		if len(typed) >= 3 && (strings.Contains(folded, typed) || strings.HasPrefix(typed, folded)) {
			distance = min(distance, 1) // "mem" for memory, "slurm.conf" for slurm
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return fmt.Errorf("unknown key %.64q: the keys here are %s", key, strings.Join(known, ", "))
	}
	return fmt.Errorf("unknown key %.64q: did you mean %q?", key, nearest)
}

// editDistance counts the bytes to add, drop, change or swap with a neighbour to turn a into b.
func editDistance(a, b string) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			switch {
			case i == 0 || j == 0:
				table[i][j] = i + j
			case a[i-1] == b[j-1]:
				table[i][j] = table[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				table[i][j] = 1 + min(table[i-2][j-2], table[i-1][j], table[i][j-1])
			default:
				table[i][j] = 1 + min(table[i-1][j-1], table[i-1][j], table[i][j-1])
			}
		}
	}
	return table[len(a)][len(b)]
}
