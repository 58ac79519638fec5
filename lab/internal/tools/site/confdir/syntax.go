package confdir

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Place is a line of one of the site's files. Line 0 is the whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf makes an error that begins with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// A Setting is one Key=Value. The zero setting is one that the site does not have.
type Setting struct {
	Key, Value string
	At         Place
}

// Given reports whether the site has it.
func (s Setting) Given() bool { return s.Key != "" }

// Is reports whether s has one of the keys.
func (s Setting) Is(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(s.Key, key) })
}

var secretKeyPattern = regexp.MustCompile(`(?i)pass|secret|token|key\b|credential|auth(info|altparam)|(storage|tls|cert\w+)param|jobcompparam`)

// MayBeSecret reports whether the value is not to be shown.
func (s Setting) MayBeSecret() bool { return secretKeyPattern.MatchString(s.Key + "=" + s.Value) }

// A Line is the settings of one line of a file. It has at least one.
type Line []Setting

// Get returns the last value of a key, as Slurm does.
func (l Line) Get(key string) Setting {
	for _, s := range slices.Backward(l) {
		if s.Is(key) {
			return s
		}
	}
	return Setting{}
}

// Value is that of Get.
func (l Line) Value(key string) string { return l.Get(key).Value }

// rivalKeys set the same thing in two ways, so that either on a line overrides the other in DEFAULT.
var rivalKeys = [][2]string{{"DefMemPerCPU", "DefMemPerNode"}, {"MaxMemPerCPU", "MaxMemPerNode"}, {"OverSubscribe", "Shared"}}

// Over returns l with those of the defaults that it does not set, and each key once.
func (l Line) Over(defaults Line) Line {
	for _, rivals := range rivalKeys {
		isRival := func(s Setting) bool { return s.Is(rivals[:]...) }
		if slices.ContainsFunc(l, isRival) {
			defaults = slices.DeleteFunc(slices.Clone(defaults), isRival)
		}
	}
	var merged Line
	position := map[string]int{}
	for _, s := range slices.Concat(defaults, l) {
		if i, seen := position[strings.ToLower(s.Key)]; seen {
			merged[i] = s
			continue
		}
		position[strings.ToLower(s.Key)] = len(merged)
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

// Tidy is the text of one of Slurm's files with no comments, and one space between words.
func Tidy(text string) string {
	var tidy strings.Builder
	for _, s := range splitStatements("", text) {
		fmt.Fprintln(&tidy, strings.Fields(s.text))
	}
	return tidy.String()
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

func (s statement) settings() (Line, error) {
	text := strings.ToValidUTF8(s.text, "?")
	for _, r := range text {
		if r != ' ' && r != '\t' && !unicode.IsPrint(r) {
			return nil, s.at.Errorf("the line holds the invisible character %U: type it again without", r)
		}
		if '！' <= r && r <= '～' || r == '“' || r == '”' {
			return nil, s.at.Errorf("the line holds %q, which Slurm does not take for its ASCII twin", r)
		}
	}
	var settings Line
	for text != "" {
		match := settingPattern.FindStringSubmatch(text)
		if match == nil {
			if secretKeyPattern.MatchString(s.text) {
				return nil, s.at.Errorf("expected Key=Value, with double quotes round a value that holds spaces")
			}
			return nil, s.at.Errorf("expected Key=Value, with double quotes round a value that holds spaces, at %.40q", text)
		}
		value := strings.TrimSpace(match[2] + match[3])
		if strings.HasSuffix(value, `\`) {
			return nil, s.at.Errorf("the value of %s ends in a backslash", match[1])
		}
		settings = append(settings, Setting{match[1], value, s.at})
		text = text[len(match[0]):]
	}
	return settings, nil
}
