// Package sqldump reads what mysqldump or mariadb-dump wrote of Slurm's accounting database.
package sqldump

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slurmlab/slurmlab/lab/internal/textfile"
)

// Contents is what a look through a dump has found.
type Contents struct {
	// Database is the name under which the dump has Slurm's tables. It is empty if the dump names none.
	Database string   `json:"database,omitempty"`
	Clusters []string `json:"clusters"`
	// Bytes is the size of the text.
	Bytes int64 `json:"bytes"`
}

// These tools write each such statement at the start of a line, and no line end inside a value.
var (
	use        = regexp.MustCompile("(?i)^USE `?([^`;]+)`?;")
	ofDatabase = regexp.MustCompile(`(?i)^(/\*!\d+ )?(CREATE|DROP|ALTER) DATABASE |^SET @@GLOBAL\.GTID_PURGED=.*;`)
	table      = regexp.MustCompile("(?i)^CREATE TABLE (?:IF NOT EXISTS )?`?(\\S+)_assoc_table\\b")
	header     = regexp.MustCompile(`^-- (MySQL|MariaDB) dump `)
	footer     = []byte("-- Dump completed")
)

// Scan reads a dump through, and refuses one that is not Slurm's or not whole.
func Scan(ctx context.Context, path string) (Contents, error) {
	var found Contents
	database, unfinished := "", false
	err := eachPiece(ctx, path, func(piece []byte, startsLine bool) error {
		found.Bytes += int64(len(piece))
		if !startsLine {
			return nil
		}
		if match := use.FindSubmatch(piece); match != nil {
			database = string(match[1])
		}
		if match := table.FindSubmatch(piece); match != nil {
			if len(found.Clusters) > 0 && database != found.Database {
				return fmt.Errorf("%s has two of Slurm's databases, %.60s and %.60s: dump one", path, found.Database, database)
			}
			found.Database, found.Clusters = database, append(found.Clusters, string(match[1]))
		}
		unfinished = header.Match(piece) || unfinished && !bytes.HasPrefix(piece, footer)
		return nil
	})
	switch {
	case err != nil:
		return Contents{}, err
	case unfinished:
		return Contents{}, fmt.Errorf("%s was cut short: it lacks the line %q, with which a dump ends", path, footer)
	case len(found.Clusters) == 0:
		return Contents{}, fmt.Errorf("%s is not an SQL dump of Slurm's accounting: it makes no table CLUSTER_assoc_table. "+
			"It must be plain text, or end in .gz; a file from `sacctmgr dump` belongs under accounts", path)
	}
	return found, nil
}

// Cluster is the one of the dump's that the lab is to be. named is the user's ClusterName, if any.
func (c Contents) Cluster(named string) (string, error) {
	all := strings.Join(c.Clusters, ", ")
	switch {
	case named == "" && len(c.Clusters) == 1:
		return c.Clusters[0], nil
	case named == "":
		return "", fmt.Errorf("the dump has the clusters %.500s: choose one with ClusterName under conf.slurm", all)
	case slices.ContainsFunc(c.Clusters, func(name string) bool { return strings.EqualFold(name, named) }):
		return named, nil
	}
	return "", fmt.Errorf("ClusterName is %s, and the dump has only %.500s", named, all)
}

// Copy writes the statements that fill Slurm's database, whatever that is called where they run.
// A line that is left out stays as an empty one, so that the server's errors have the file's line numbers.
func (c Contents) Copy(ctx context.Context, to io.Writer, path string) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	database, wanted := "", true
	err := eachPiece(ctx, path, func(piece []byte, startsLine bool) error {
		if startsLine {
			match := use.FindSubmatch(piece)
			if match != nil {
				database = string(match[1])
			}
			wanted = match == nil && !ofDatabase.Match(piece) && (database == "" || database == c.Database)
		}
		if !wanted {
			piece = piece[len(bytes.TrimSuffix(piece, []byte("\n"))):]
		}
		_, err := buffered.Write(piece)
		return err
	})
	return errors.Join(err, buffered.Flush())
}

// eachPiece goes through the text by lines, and through a long line in pieces: one may be larger than the memory.
func eachPiece(ctx context.Context, path string, take func(piece []byte, startsLine bool) error) error {
	// It is read more than once, so a pipe will not do.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return textfile.ReadError(path, err)
	}
	defer func() { _ = file.Close() }()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return textfile.ReadError(path, err)
		}
	}
	lines := bufio.NewReaderSize(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), 64<<10)
	for startsLine := true; ctx.Err() == nil; {
		piece, err := lines.ReadSlice('\n')
		if failure := take(piece, startsLine); failure != nil || errors.Is(err, io.EOF) {
			return failure
		}
		if startsLine = err == nil; !startsLine && !errors.Is(err, bufio.ErrBufferFull) {
			return textfile.ReadError(path, err)
		}
	}
	return ctx.Err()
}
