// Package sqldump reads what mysqldump or mariadb-dump wrote of Slurm's accounting database.
package sqldump

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Contents is what a look through a dump has found.
type Contents struct {
	// Database is the name under which the dump has Slurm's tables. It is empty if the dump names none.
	Database string   `json:"database,omitempty"`
	Clusters []string `json:"clusters"`
	// Bytes is the size of the text.
	Bytes int64 `json:"bytes"`
	// Compact is set if nothing marks the dump's end. Only its rows can then show that its last table is whole.
	Compact bool `json:"compact,omitempty"`
}

var (
	use    = regexp.MustCompile("(?i)^USE `?([^`;]+)`?;")
	table  = regexp.MustCompile("(?i)^CREATE TABLE (?:IF NOT EXISTS )?[`\"]?([^`\"\\s(]+)")
	header = regexp.MustCompile(`^-- (MySQL|MariaDB) dump `)
	footer = []byte("-- Dump completed")
	// A dump saves each setting that it changes, for a table or for the whole, and restores it afterwards.
	saves    = regexp.MustCompile(`SET @((?:OLD|saved)_\w+) *= *@@`)
	restores = regexp.MustCompile(`SET [\w@.]+ *= *@((?:OLD|saved)_\w+)`)
	// ofServer are the statements about the site's server: its databases, its replication and its timed events.
	ofServer = regexp.MustCompile(`(?i)^(/\*M?!\d+ )?((CREATE|DROP|ALTER) DATABASE |SET (@@GLOBAL\.|GLOBAL )|` +
		`CHANGE (MASTER|REPLICATION) |(START|STOP) (ALL )?(SLAVE|REPLICA)|DROP EVENT )|^/\*!50106 CREATE`)
	// definer is the owner of a routine, trigger or view. The lab's server has no users.
	definer = regexp.MustCompile("DEFINER=[`\"][^`\"]*[`\"](@[`\"][^`\"]*[`\"])?")
	insert  = []byte("INSERT ")
)

// Scan reads a dump through, and refuses one that is not Slurm's or not whole.
func Scan(ctx context.Context, path string) (Contents, error) {
	s := scan{found: Contents{Compact: true}, tables: map[[2]string]bool{}, unrestored: map[string]bool{}}
	unfinished, err := eachPiece(ctx, path, func(piece []byte, first bool) error {
		s.found.Bytes += int64(len(piece))
		if !first || bytes.HasPrefix(piece, insert) {
			return nil
		}
		if err := s.note(piece); err != nil {
			return fmt.Errorf("%s %w", path, err)
		}
		return nil
	})
	if err != nil {
		return Contents{}, err
	}
	if lack := s.lack(unfinished); lack != "" {
		return Contents{}, fmt.Errorf("%s was cut short: %s", path, lack)
	}
	if len(s.found.Clusters) == 0 {
		return Contents{}, fmt.Errorf("%s is not an SQL dump of Slurm's accounting: it makes no table CLUSTER_assoc_table. "+
			"It must be plain text, or end in .gz; a file from `sacctmgr dump` belongs under accounts", path)
	}
	return s.found, nil
}

// A scan is what the statements so far have shown.
type scan struct {
	found        Contents
	database     string
	tables       map[[2]string]bool // by database and name
	unrestored   map[string]bool
	awaitsFooter bool
}

func (s *scan) note(line []byte) error {
	if match := use.FindSubmatch(line); match != nil {
		s.database = string(match[1])
	}
	if match := saves.FindSubmatch(line); match != nil {
		s.unrestored[string(match[1])] = true
	}
	if match := restores.FindSubmatch(line); match != nil {
		delete(s.unrestored, string(match[1]))
		s.found.Compact = s.found.Compact && string(match[1]) != "OLD_SQL_MODE"
	}
	if header.Match(line) {
		s.awaitsFooter = true
	} else if bytes.HasPrefix(line, footer) {
		s.awaitsFooter, s.found.Compact = false, false
	}
	match := table.FindSubmatch(line)
	if match == nil {
		return nil
	}
	s.tables[[2]string{s.database, string(match[1])}] = true
	if cluster, isSlurms := strings.CutSuffix(string(match[1]), "_assoc_table"); isSlurms {
		if len(s.found.Clusters) > 0 && s.database != s.found.Database {
			return fmt.Errorf("has two of Slurm's databases, %.60s and %.60s: dump one", s.found.Database, s.database)
		}
		s.found.Database, s.found.Clusters = s.database, append(s.found.Clusters, cluster)
	}
	return nil
}

// lack says what a whole dump would have, and this one has not.
func (s *scan) lack(unfinished int) string {
	switch {
	case s.awaitsFooter:
		return fmt.Sprintf("it lacks the line %q, with which a dump ends", footer)
	case len(s.unrestored) > 0:
		return "it lacks the statement that restores @" + slices.Min(slices.Collect(maps.Keys(s.unrestored)))
	case len(s.found.Clusters) == 0:
		return ""
	case unfinished > 0:
		return fmt.Sprintf("it ends inside the statement of line %d", unfinished)
	case !s.found.Compact:
		return ""
	}
	// Tables are dumped by the alphabet, and these are the first and the last ones in every Slurm.
	ends := []string{"acct_coord_table", "user_table"}
	for _, cluster := range s.found.Clusters {
		ends = append(ends, cluster+"_wckey_usage_month_table")
	}
	for _, name := range ends {
		if !s.tables[[2]string{s.found.Database, name}] {
			return fmt.Sprintf("it lacks the table %.100s", name)
		}
	}
	return ""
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
	database, wanted, isData := "", true, false
	_, err := eachPiece(ctx, path, func(piece []byte, first bool) error {
		if first {
			match := use.FindSubmatch(piece)
			if match != nil {
				database = string(match[1])
			}
			wanted = match == nil && !ofServer.Match(piece) && (database == "" || database == c.Database)
			isData = bytes.HasPrefix(piece, insert) || bytes.HasPrefix(piece, []byte("REPLACE "))
		}
		// A carriage return in a value is escaped, and the client would take this one for part of a delimiter.
		text, endsLine := bytes.CutSuffix(piece, []byte("\n"))
		if endsLine {
			text = bytes.TrimSuffix(text, []byte("\r"))
		}
		if wanted && !isData {
			text = definer.ReplaceAll(text, nil)
			// MySQL 8's default, by the name that MariaDB before 11.4 knows too.
			text = bytes.ReplaceAll(text, []byte("utf8mb4_0900_ai_ci"), []byte("utf8mb4_uca1400_ai_ci"))
		}
		var err error
		if wanted {
			_, err = buffered.Write(text)
		}
		if endsLine {
			err = buffered.WriteByte('\n') // It repeats an earlier error.
		}
		return err
	})
	return errors.Join(err, buffered.Flush())
}
