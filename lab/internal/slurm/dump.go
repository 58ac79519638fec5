package slurm

import (
	"regexp"
	"strings"
)

// A DumpLine is one line of a "sacctmgr dump" file, such as: User - 'ann':DefaultAccount='lab'.
type DumpLine struct {
	// Kind is "qos", "cluster", "parent", "account" or "user".
	Kind string
	Name string
	// Options are the further fields, each as Key=Value with no quotes.
	Options []string
}

var (
	dumpLinePattern = regexp.MustCompile(`(?i)^\s*(qos|cluster|machine|parent|account|project|user)\s+-\s+(\S.*)$`)
	// sacctmgr writes a quote inside a description as it is, so only a quote at a field's end closes it.
	quotedField = regexp.MustCompile(`^\s*([\w+-]+=)?(?:'(.*?)'|"(.*?)")\s*(?::|#.*|$)`)
	// The colons of gres/gpu:a100=2 and of 1:30:00 end no field.
	bareField = regexp.MustCompile(`^((?:[=,]\w+/[\w.@+-]+:|:\d+\b|\\#|[^:#])*)(?::|#.*|$)`)
)

// ParseDumpLine reads one line, and reports false for a comment or anything else.
func ParseDumpLine(text string) (DumpLine, bool) {
	match := dumpLinePattern.FindStringSubmatch(text)
	if match == nil {
		return DumpLine{}, false
	}
	var fields []string
	for rest := match[2]; rest != ""; {
		parts := quotedField.FindStringSubmatch(rest)
		if parts == nil {
			parts = bareField.FindStringSubmatch(rest)
		}
		rest = rest[len(parts[0]):]
		if field := strings.TrimSpace(strings.Join(parts[1:], "")); field != "" {
			fields = append(fields, strings.ReplaceAll(field, `\#`, "#"))
		}
	}
	if len(fields) == 0 {
		return DumpLine{}, false
	}
	kind := strings.NewReplacer("machine", "cluster", "project", "account").Replace(strings.ToLower(match[1]))
	return DumpLine{Kind: kind, Name: fields[0], Options: fields[1:]}, true
}

// Get returns the value of an option, or "".
func (l DumpLine) Get(key string) string {
	for _, option := range l.Options {
		if name, value, _ := strings.Cut(option, "="); strings.EqualFold(strings.TrimRight(name, "+-"), key) {
			return value
		}
	}
	return ""
}

var dumpTRESPattern = regexp.MustCompile(`(?i)(?:^|[=,])((?:gres|license|bb|ic|fs)/[\w.:@+-]+)=`)

// TRES returns the resources that the line's limits name and that a new database does not know, such as gres/gpu.
func (l DumpLine) TRES() []string {
	var names []string
	for _, option := range l.Options {
		if key, _, _ := strings.Cut(option, "="); strings.Contains(strings.ToUpper(key), "TRES") {
			for _, match := range dumpTRESPattern.FindAllStringSubmatch(option, -1) {
				if !strings.EqualFold(match[1], "fs/disk") {
					names = append(names, match[1])
				}
			}
		}
	}
	return names
}
