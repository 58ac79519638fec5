package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
)

// say writes a line of progress or advice. Results go to standard output instead.
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// A cancellableWriter gives up when its context ends, also on a pipe that nobody reads.
type cancellableWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w cancellableWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	var written int
	finished := make(chan error, 1)
	go func(data []byte) {
		var err error
		written, err = w.to.Write(data)
		finished <- err
	}(bytes.Clone(data))
	select {
	case err := <-finished:
		return written, err
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}
