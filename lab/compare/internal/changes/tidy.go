package changes

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// Slurm heeds the order of these lists.
	isOrdered = regexp.MustCompile(`(?i)plugins?$|prolog(slurmctld)?$|epilog(slurmctld)?$|host$|name$|^suspendexc`)
	isSwitch  = regexp.MustCompile(`(?i)^(yes|no|true|false|none|all|unlimited|infinite)$`)
)

// tidyValue gives one spelling to the value of one of Slurm's keys.
func tidyValue(key string, values ...string) string {
	value := strings.Join(values, ",")
	if len(value) > 1 && value[0] == '"' && strings.Index(value[1:], `"`) == len(value)-2 {
		value = value[1 : len(value)-1]
	}
	if isSwitch.MatchString(value) {
		return strings.ToUpper(value)
	}
	if isOrdered.MatchString(key) || strings.ContainsAny(value, "[ ") {
		return value
	}
	// Of two options with one name Slurm reads the first, so those keep their order.
	name := func(option string) string { return strings.ToLower(strings.Split(option, "=")[0]) }
	options := strings.Split(value, ",")
	slices.SortStableFunc(options, func(a, b string) int { return cmp.Compare(name(a), name(b)) })
	return strings.Join(slices.Compact(options), ",")
}

var slurmsOwn = regexp.MustCompile(`^/etc/slurm/(acct_gather|burst_buffer|cgroup|gres|helpers|job_container|mpi|oci|plugstack|topology)\.conf(\.shrunk)?$`)

// tidyFile takes out comments and spacing, where it knows the file's syntax.
func tidyFile(name, text string) string {
	switch {
	case path.Ext(name) == ".lua":
		return tidyLua(text)
	case slurmsOwn.MatchString(name):
		return strings.Join(confLines(text), "\n")
	case isShell.MatchString(text):
		return tidyShell(text)
	}
	return text
}

var (
	confComment = regexp.MustCompile(`^((?:[^#\\]|\\.)*)#.*`)
	confWord    = regexp.MustCompile(`(?:"[^"]*"|\S)+`)
)

// confLines are those of one of Slurm's files, joined where they go on, with one space between words.
func confLines(text string) (lines []string) {
	whole := ""
	for line := range strings.SplitSeq(text+"\n", "\n") {
		start, goesOn := strings.CutSuffix(strings.TrimRight(confComment.ReplaceAllString(line, "$1"), " \t\r"), `\`)
		if whole += start; goesOn {
			continue
		}
		if words := confWord.FindAllString(whole, -1); words != nil {
			lines = append(lines, strings.Join(words, " "))
		}
		whole = ""
	}
	return lines
}

var (
	luaToken    = regexp.MustCompile(`(?s)^(?:\s+|--[^\n]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\w.]*|\w+|\.{2,3}|[=~<>]=|<<|>>|//|::|.)`)
	longBracket = regexp.MustCompile(`^(?:--)?\[(=*)\[`)
)

// tidyLua leaves the tokens.
func tidyLua(text string) string {
	var tokens []string
	for text != "" {
		end := len(luaToken.FindString(text))
		if opening := longBracket.FindStringSubmatch(text); opening != nil {
			_, rest, _ := strings.Cut(text[len(opening[0]):], "]"+opening[1]+"]")
			end = len(text) - len(rest)
		}
		if token := text[:end]; strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "--") {
			tokens = append(tokens, token)
		}
		text = text[end:]
	}
	return strings.Join(tokens, " ")
}

var (
	isShell = regexp.MustCompile(`^#!.*\b(ba|da)?sh\b`)
	// Such as #SBATCH and #BB, which are no comments to Slurm.
	directive = regexp.MustCompile(`^#[A-Z]{2}`)
	// No quote, here-document or backslash carries such a line over to the next.
	closedLine = regexp.MustCompile("^(?:'[^']*'|\"(?:[^\"\\\\]|\\\\.)*\"|\\\\.|<[^<'\"]|[^'\"`\\\\<])*$")
)

// tidyShell drops blank lines, lines of comment and indentation, up to the first line after which they may be text.
func tidyShell(text string) string {
	lines := strings.Split(text, "\n")
	kept := lines[:1:1]
	for i, line := range lines[1:] {
		switch line = strings.TrimLeft(line, " \t"); {
		case directive.MatchString(line):
			kept = append(kept, line)
		case line == "" || line[0] == '#':
		case closedLine.MatchString(line):
			kept = append(kept, line)
		default:
			return strings.Join(append(kept, lines[i+1:]...), "\n")
		}
	}
	return strings.Join(kept, "\n")
}
