package volume

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// LogsDir has a folder for each host, or for each launch of a node.
const LogsDir = plan.DataDir + "/logs"

// Log returns a whole log. Its path starts at LogsDir.
func (s *Volume) Log(ctx context.Context, path string) ([]byte, error) {
	return s.hosts.Query(ctx, nil, "cat", LogsDir+"/"+path)
}

// LogEnd returns the last lines of a log, or nothing.
func (s *Volume) LogEnd(ctx context.Context, path string, lines int) string {
	log, _ := s.hosts.Query(ctx, nil, "tail", "-n", strconv.Itoa(lines), LogsDir+"/"+path)
	return string(log)
}

// AppendLog adds to a log in a folder that exists.
func (s *Volume) AppendLog(ctx context.Context, path string, text []byte) error {
	_, err := s.script(ctx, text, "append-log", path)
	return err
}

// SearchLogs returns the last few lines that match an extended regular expression, in the logs that a glob names.
func (s *Volume) SearchLogs(ctx context.Context, glob, pattern string) string {
	out, _ := s.script(ctx, nil, "search-logs", glob, pattern)
	return string(out)
}

// A Death is a daemon or a whole host that ended although nobody asked it to.
type Death struct {
	// Daemon is empty for a whole host.
	Host, Daemon string
	How, Log     string
}

// Title says what ended, and how.
func (d Death) Title() string {
	if d.Daemon == "" {
		return "the container " + d.Host + " " + d.How
	}
	return d.Daemon + " on " + d.Host + " " + d.How
}

func (d Death) Error() string { return d.Title() + message.Indented(d.Log) }

// Deaths are the daemons that died and were not started again.
func (s *Volume) Deaths(ctx context.Context) ([]Death, error) {
	out, err := s.script(ctx, nil, "deaths")
	var deaths []Death
	for note := range strings.SplitSeq(string(out), "\x00") {
		name, rest, _ := strings.Cut(note, "\n")
		if death, whole := ParseDeath(name, rest); whole {
			deaths = append(deaths, death)
		}
	}
	return deaths, err
}

// ParseDeath reads a note that "report_death" in the image's common.sh has finished writing.
func ParseDeath(name, note string) (death Death, whole bool) {
	how, log, _ := strings.Cut(note, "\n")
	dot := strings.LastIndex(name, ".")
	if dot < 0 || name[0] == '.' || how == "" {
		return Death{}, false
	}
	return Death{Host: name[:dot], Daemon: name[dot+1:], How: how, Log: errorLines(log)}, true
}

var errorLine = regexp.MustCompile(`(?i)\b(error|fatal)\b`)

// errorLines keeps more than the fatal line, because the one that names a bad key comes before it.
func errorLines(log string) string {
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return !errorLine.MatchString(line) })
	if !strings.Contains(log, "fatal") || len(lines) == 0 {
		return message.LastLines(log, 12)
	}
	return message.LastLines(strings.Join(lines, "\n"), 12)
}
