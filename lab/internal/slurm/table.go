package slurm

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// NewDelimiter returns a column delimiter for one run of squeue or sacct.
// Neither escapes anything, so only a delimiter that no job can know keeps users' text whole.
func NewDelimiter() string {
	// The bar appears once, so the end of a value and the start of the delimiter never add up to one.
	return "|" + rand.Text()[:8]
}

// SqueueFormat returns the value of squeue's --Format that prints the columns uncut, for ParseTable.
func SqueueFormat(columns []string, delimiter string) string {
	suffix := ":0" + delimiter
	return strings.Join(columns, suffix+",") + suffix
}

// ParseTable reads rows in which every value, even the last, ends with the delimiter, and
// a newline follows. Values may hold newlines. With no columns given, the first row names them.
func ParseTable(out, delimiter string, columns []string) ([][]Field, error) {
	if columns == nil {
		header, rest, found := strings.Cut(out, delimiter+"\n")
		if !found {
			return nil, fmt.Errorf("no header in %.80q", out)
		}
		columns, out = strings.Split(header, delimiter), rest
	}
	var rows [][]Field
	for out != "" {
		row := make([]Field, len(columns))
		for i, column := range columns {
			value, rest, found := strings.Cut(out, delimiter)
			if !found {
				return nil, fmt.Errorf("row %d ends before its %s, at %.80q", len(rows)+1, column, out)
			}
			row[i], out = Field{column, value}, rest
		}
		var ended bool
		if out, ended = strings.CutPrefix(out, "\n"); !ended {
			return nil, fmt.Errorf("row %d does not end after %d columns, at %.80q", len(rows)+1, len(columns), out)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
