package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// foldRows gives the hosts of a large lab one row where they differ only in the first cell, which is the name.
// A long host list goes on in the rows below.
func foldRows(rows [][]string) [][]string {
	const width, mostLines = 40, 6
	var folded [][]string
	for _, alike := range fold.Many(rows, func(row []string) string { return strings.Join(row[1:], "\t") }) {
		if len(alike) == 1 {
			folded = append(folded, alike[0])
			continue
		}
		lists := fold.Lists(fold.Names(alike, func(row []string) string { return row[0] }), width, mostLines)
		folded = append(folded, slices.Concat([]string{fmt.Sprintf("%s (%d)", lists[0], len(alike))}, alike[0][1:]))
		for _, list := range lists[1:] {
			// A row that ended early would end the table's columns.
			folded = append(folded, slices.Concat([]string{"  " + list}, slices.Repeat([]string{" "}, len(alike[0])-1)))
		}
	}
	return folded
}
