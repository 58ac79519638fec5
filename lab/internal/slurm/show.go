package slurm

import (
	"fmt"
	"regexp"
	"strings"
)

// A Field is one named value in a command's output.
type Field struct {
	Key, Value string
}

const (
	// scontrol indents each line of a record but the first, and a reason's further lines more deeply.
	showIndent   = "   "
	reasonIndent = "          "
)

var showKey = regexp.MustCompile(`^[A-Za-z][\w:/]*$`)

// wholeLineKeys have a line to themselves, with a value in which " word=" starts no new field.
var wholeLineKeys = map[string]bool{"Reason": true, "Comment": true, "Extra": true, "OS": true}

// ParseShow splits the output of "scontrol show node" or "scontrol show partition" into
// records, each starting with firstKey. It is not for jobs: scontrol prints users' text
// unquoted, so a job's name can pass for any field. Read those with ParseTable.
func ParseShow(out, firstKey string) ([][]Field, error) {
	var (
		records [][]Field
		record  []Field
	)
	lines := strings.Split(strings.TrimRight(out, "\n"), "\n")
	// A record follows an empty line, so a line of a comment does not start one.
	starts := func(i int) bool {
		return i < len(lines) && strings.HasPrefix(lines[i], firstKey+"=") && (i == 0 || lines[i-1] == "")
	}
	if !starts(0) {
		if len(lines) == 1 && (lines[0] == "" || strings.HasPrefix(lines[0], "No ")) {
			return nil, nil // "No nodes in the system"
		}
		return nil, fmt.Errorf("scontrol's output starts with %.80q, not with %s=", lines[0], firstKey)
	}
	ends := func(i int) bool { return i == len(lines) || starts(i+1) }
	for i := 0; i < len(lines); {
		line := strings.TrimPrefix(lines[i], showIndent)
		i++
		if key, value, found := strings.Cut(line, "="); found && wholeLineKeys[key] {
			text := []string{value}
			for ; !ends(i) && !startsField(lines[i]); i++ {
				text = append(text, strings.TrimPrefix(lines[i], reasonIndent))
			}
			if key == "OS" {
				text[0] = strings.TrimRight(value, " ")
			}
			record = append(record, Field{key, strings.Join(text, "\n")})
		} else {
			record = appendPairs(record, line)
		}
		if ends(i) {
			records, record = append(records, record), nil
			i++
		}
	}
	return records, nil
}

func startsField(line string) bool {
	rest, indented := strings.CutPrefix(line, showIndent)
	return indented && isPair(rest)
}

func isPair(text string) bool {
	key, _, found := strings.Cut(text, "=")
	return found && showKey.MatchString(key)
}

// appendPairs reads "A=1 B=two words C=x=y".
func appendPairs(record []Field, line string) []Field {
	words := strings.Split(strings.TrimRight(line, " "), " ")
	for start := 0; start < len(words); {
		end := start + 1
		for end < len(words) && !isPair(words[end]) {
			end++
		}
		if isPair(words[start]) {
			key, value, _ := strings.Cut(strings.Join(words[start:end], " "), "=")
			record = append(record, Field{key, value})
		}
		start = end
	}
	return record
}
