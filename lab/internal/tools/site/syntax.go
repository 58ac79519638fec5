package site

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
)

// A Place is a line of one of the site's files. Line 0 is the whole file.
type Place struct {
	File string
	Line int
}

var confFile, labFile = Place{File: "slurm.conf"}, Place{File: "lab.yaml"}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// A setting is one Key=Value. The zero setting is one that the site does not have.
type setting struct {
	key, value string
	at         Place
}

func (s setting) given() bool { return s.key != "" }

// is reports whether s has one of the keys.
func (s setting) is(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(s.key, key) })
}

var secretKeyPattern = regexp.MustCompile(`(?i)pass|secret|token|key\b|credential|auth(info|altparam)|(storage|tls|cert\w+)param|jobcompparam`)

// shown words a setting for the report, without a value that may be secret.
func (s setting) shown() string {
	if secretKeyPattern.MatchString(s.key + "=" + s.value) {
		return s.key
	}
	value, _ := secret.Hide(s.value, true)
	return s.key + "=" + shorten(value)
}

// A line is the settings of one line of a file. It has at least one.
type line []setting

// get returns the last value of a key, as Slurm does.
func (l line) get(key string) setting {
	for _, s := range slices.Backward(l) {
		if s.is(key) {
			return s
		}
	}
	return setting{}
}

func (l line) value(key string) string { return l.get(key).value }

// rivalKeys set the same thing in two ways, so that either on a line overrides the other in DEFAULT.
var rivalKeys = [][2]string{{"DefMemPerCPU", "DefMemPerNode"}, {"MaxMemPerCPU", "MaxMemPerNode"}, {"OverSubscribe", "Shared"}}

// over returns l with those of the defaults that it does not set, and each key once.
func (l line) over(defaults line) line {
	for _, rivals := range rivalKeys {
		isRival := func(s setting) bool { return s.is(rivals[:]...) }
		if slices.ContainsFunc(l, isRival) {
			defaults = slices.DeleteFunc(slices.Clone(defaults), isRival)
		}
	}
	var merged line
	position := map[string]int{}
	for _, s := range slices.Concat(defaults, l) {
		if i, seen := position[strings.ToLower(s.key)]; seen {
			merged[i] = s
			continue
		}
		position[strings.ToLower(s.key)] = len(merged)
		merged = append(merged, s)
	}
	return merged
}

// A statement is the text of a line, with comments and escapes gone and continuation lines joined.
type statement struct {
	text string
	at   Place
}

// splitStatements follows Slurm: a # starts a comment even between quotes, unless a backslash
// escapes it, and a backslash at the end of what is left joins the next line.
func splitStatements(file, text string) []statement {
	var statements []statement
	var joined strings.Builder
	start, number := 1, 0
	for raw := range strings.SplitSeq(text+"\n", "\n") {
		number++
		continues := false
		for i := 0; i < len(raw) && raw[i] != '#'; i++ {
			if raw[i] == '\\' {
				if rest := strings.TrimLeft(raw[i+1:], " \t"); rest == "" || rest[0] == '#' && raw[i+1] != '#' {
					continues = true
					break
				}
				i++
			}
			joined.WriteByte(raw[i])
		}
		if continues {
			continue
		}
		if whole := strings.TrimSpace(joined.String()); whole != "" {
			statements = append(statements, statement{whole, Place{file, start}})
		}
		joined.Reset()
		start = number + 1
	}
	return statements
}

var (
	// As in Slurm's parse_config.c, a value is quoted whole, or else runs to the next space with any quotes that it has.
	// An operator, as in "+=", means nothing in these files.
	settingPattern = regexp.MustCompile(`^([A-Za-z0-9_.]+)\s*[-*+/]?=\s*(?:"([^"]*)"|(\S*))(?:\s+|$)`)
	includePattern = regexp.MustCompile(`^(?i:include)\s+(?:"([^"]+)"|(\S+))$`)
)

// include returns the file that an Include line names.
func (s statement) include() (string, bool) {
	match := includePattern.FindStringSubmatch(s.text)
	if match == nil {
		return "", false
	}
	return match[1] + match[2], true
}

func (s statement) settings() (line, error) {
	text := strings.ToValidUTF8(s.text, "?")
	for _, r := range text {
		if r != ' ' && r != '\t' && !unicode.IsPrint(r) {
			return nil, s.at.errorf("the line holds the invisible character %U: type it again without", r)
		}
		if '！' <= r && r <= '～' || r == '“' || r == '”' {
			return nil, s.at.errorf("the line holds %q, which Slurm does not take for its ASCII twin", r)
		}
	}
	var settings line
	for text != "" {
		match := settingPattern.FindStringSubmatch(text)
		if match == nil {
			if secretKeyPattern.MatchString(s.text) {
				return nil, s.at.errorf("expected Key=Value, with double quotes round a value that holds spaces")
			}
			return nil, s.at.errorf("expected Key=Value, with double quotes round a value that holds spaces, at %.40q", text)
		}
		value := strings.TrimSpace(match[2] + match[3])
		if strings.HasSuffix(value, `\`) {
			return nil, s.at.errorf("the value of %s ends in a backslash", match[1])
		}
		settings = append(settings, setting{match[1], value, s.at})
		text = text[len(match[0]):]
	}
	return settings, nil
}

var freeTextKey = regexp.MustCompile(`(?i)(Parameters|Params?|Options)$`)

// dropInnerQuotes mends a list such as "a","b". Slurm keeps those quotes. They do no harm in text that it only
// searches for options, but no name of a plugin, a flag, a node or an account has any.
func (d *draft) dropInnerQuotes(l line) {
	for i, s := range l {
		if strings.Contains(s.value, `"`) && !freeTextKey.MatchString(s.key) && slurmOptions[strings.ToLower(s.key)].removal == "" {
			l[i].value = strings.ReplaceAll(s.value, `"`, "")
			d.reportRepeated(s.key, s.at, "removed the quotes inside "+s.key, "Slurm would take them for part of a name")
		}
	}
}
