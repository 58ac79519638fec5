// Package mention finds what a shell, Lua or Python script names outside itself. It goes by pattern, and runs nothing.
package mention

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Kind is a kind of thing that a script can name.
type Kind string

// The kinds. A ModulePath is an entry of Lua's package.path, such as /opt/policy/?.lua.
const (
	Path        Kind = "path"
	Module      Kind = "Lua module"
	ModulePath  Kind = "Lua module path"
	Account     Kind = "account"
	QOS         Kind = "QOS"
	Reservation Kind = "reservation"
	UnixGroup   Kind = "Unix group"
)

// A Mention is one name in a script. Name is empty for one that the script works out as it runs.
type Mention struct {
	Kind Kind
	Name string
	Line int
}

const (
	// field is a job's account, QOS or reservation: job_desc.qos, options["qos"] or "$SLURM_JOB_QOS".
	field   = `(?:\b|_)(account|acct|qos|reservation)(?:_?name)?\b["'\]}]*`
	literal = `["']([\w.,-]+)["']`
	equals  = `\s*(?:==|~=|!=|=)\s*`
)

var (
	absolutePath = regexp.MustCompile(`(?:^#! *|^|[\s"'=(<>;|&\x60]|:-|\[\[)(/[A-Za-z][\w.+@-]*(?:/[\w.+@-]*)*)([$*?%{]?)`)
	// In the arguments of these, /word/ is a pattern.
	matchesText = regexp.MustCompile(`\b(awk|sed|perl)\b|=~`)
	modulePath  = regexp.MustCompile(`["';](/[\w.+@/-]+/\?[\w./]*\.lua)`)
	required    = regexp.MustCompile(`(?:\brequire\s*\(?|\bpcall\s*\(\s*require\s*,)\s*(?:(?:["']|\[\[)([\w./-]+)(?:["']|\]\])\s*(\.\.)?)?`)
	stringValue = regexp.MustCompile(`["'][^"']*["']`)

	constant      = regexp.MustCompile(`(?m)^\s*(?:local\s+|readonly\s+|export\s+)?(\w+)\s*=\s*(?:` + literal + `|([\w-]+)$)`)
	fieldLiteral  = regexp.MustCompile(`(?i)` + field + equals + literal)
	literalField  = regexp.MustCompile(`(?i)` + literal + `\s*(?:==|~=|!=|\s=)\s*["$\w.{\[']*?` + field)
	fieldVariable = regexp.MustCompile(`(?i)` + field + equals + `"?\$?\{?([a-z_]\w*)([.(\[]?)`)
	// In a shell, a bare word is a name: --qos=long, or [ "$SLURM_JOB_QOS" = long ].
	fieldWord = regexp.MustCompile(`(?i)(?:` + field + equals + `|--(account|qos|reservation)\s+)([a-z][\w.,-]*)(?:[\s;"')]|$)`)
	// string.find(job.qos, "short"), or job.qos:match("^short$").
	fieldSearch = regexp.MustCompile(`(?i)(?:(?:find|match)\([\w.]*?` + field + `\s*,|` + field + `:(?:find|match)\()\s*["']\^?([\w.-]+)\$?["']`)
	// limits[job.account], or case "$SLURM_JOB_ACCOUNT" in.
	fieldLookup = regexp.MustCompile(`(?i)(?:(\w+)\[(?:"\$)?|\bcase\s+"?)[$\w.{]*?` + field + `(?:\(\))?(?:\]|\s+in\b)`)
	// A table or list, which may hold others.
	table = regexp.MustCompile(`\b(\w+)\s*=\s*(?:\{((?:[^{}]|\{[^{}]*\})*)\}|\(([^()]*)\))`)
	// Such a table is named for what it holds: staff_accounts, or qos_of_partition.
	tableName  = regexp.MustCompile(`(?i)(account|qos)(?:e?s)?(?:$|_?(?:list|names|map|of|for|by))`)
	innerTable = regexp.MustCompile(`\{[^{}]*\}`)
	tableKey   = regexp.MustCompile(`(?:\[["']?([\w.-]+)["']?\]|(\w+))\s*=\s*(true)?`)
	tableItem  = regexp.MustCompile(literal + `\s*(\]?)`)
	setsQOS    = regexp.MustCompile(`\.qos\s*=\s*(?:[^\s="']|["'][^"']*["']\s*\.\.)`)
)

// Find returns what a script names, each thing once.
func Find(script string, isLua bool) []Mention {
	code := withoutComments(script, isLua)
	f := finder{isLua: isLua, constants: map[string]string{}, tables: map[string]string{}, seen: map[Mention]bool{}}
	for _, m := range constant.FindAllStringSubmatch(code, -1) {
		if f.constants[m[1]] = m[2]; !isLua {
			f.constants[m[1]] += m[3]
		}
	}
	tables := table.FindAllStringSubmatchIndex(code, -1)
	for _, m := range tables {
		body := m[4:6]
		if body[0] < 0 {
			body = m[6:8]
		}
		f.tables[code[m[2]:m[3]]] += " " + innerTable.ReplaceAllString(code[body[0]:body[1]], "")
	}
	end := 0
	for line := range strings.Lines(code) {
		f.line++
		f.findFiles(line)
		f.findNames(line)
		f.findUnixGroups(line)
		for end += len(line); len(tables) > 0 && tables[0][0] < end; tables = tables[1:] {
			f.findInTable(code[tables[0][2]:tables[0][3]])
		}
	}
	return f.found
}

var (
	luaComment   = regexp.MustCompile(`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|--\[\[(?s:.*?)\]\]|--.*`)
	shellComment = regexp.MustCompile(`\A#!.*|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(?m:^|[ \t])#.*`)
)

// withoutComments keeps every line in its place.
func withoutComments(script string, isLua bool) string {
	pattern := shellComment
	if isLua {
		pattern = luaComment
	}
	return pattern.ReplaceAllStringFunc(script, func(text string) string {
		if text[0] == '"' || text[0] == '\'' || strings.HasPrefix(text, "#!") {
			return text
		}
		return strings.Repeat("\n", strings.Count(text, "\n"))
	})
}

type finder struct {
	isLua     bool
	constants map[string]string
	tables    map[string]string
	line      int
	seen      map[Mention]bool
	found     []Mention
}

func (f *finder) add(kind Kind, name string) {
	if key := (Mention{Kind: kind, Name: name}); !f.seen[key] {
		f.seen[key] = true
		f.found = append(f.found, Mention{kind, name, f.line})
	}
}

func (f *finder) findFiles(line string) {
	if f.isLua {
		for _, m := range modulePath.FindAllStringSubmatch(line, -1) {
			f.add(ModulePath, m[1])
		}
		for _, m := range required.FindAllStringSubmatchIndex(line, -1) {
			switch {
			case strings.ContainsAny(stringValue.ReplaceAllString(line[:m[0]], ""), `"'`): // the word, in a message
			case m[2] >= 0 && m[4] < 0:
				f.add(Module, line[m[2]:m[3]])
			case strings.Contains(line[m[0]:m[1]], "("):
				f.add(Module, "")
			}
		}
	}
	for _, m := range absolutePath.FindAllStringSubmatch(line, -1) {
		switch name := m[1]; {
		case strings.Count(name, "/") == 2 && strings.HasSuffix(name, "/") && m[2] == "" && matchesText.MatchString(line):
		case m[2] == "":
			f.add(Path, path.Clean(strings.TrimRight(name, ".")))
		case m[2] == "?": // a ModulePath
		case path.Dir(name) != "/": // the last part is completed as the script runs
			f.add(Path, path.Dir(name))
		}
	}
}

func kindOf(field string) Kind {
	return map[string]Kind{"account": Account, "acct": Account, "qos": QOS, "reservation": Reservation}[strings.ToLower(field)]
}

func (f *finder) addNames(field, list string) {
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		if !slices.Contains([]string{"", "nil", "none", "null", "true", "false", "all"}, name) {
			f.add(kindOf(field), name)
		}
	}
}

func (f *finder) findNames(line string) {
	for _, m := range fieldLiteral.FindAllStringSubmatchIndex(line, -1) {
		if !strings.HasPrefix(strings.TrimSpace(line[m[1]:]), "..") {
			f.addNames(line[m[2]:m[3]], line[m[4]:m[5]])
		}
	}
	for _, m := range literalField.FindAllStringSubmatch(line, -1) {
		f.addNames(m[2], m[1])
	}
	for _, m := range fieldSearch.FindAllStringSubmatch(line, -1) {
		f.addNames(m[1]+m[2], m[3])
	}
	for _, m := range fieldLookup.FindAllStringSubmatch(line, -1) {
		keys := tableKey.FindAllStringSubmatch(f.tables[m[1]], -1)
		for _, key := range keys {
			f.addNames(m[2], key[1]+key[2])
		}
		if len(keys) == 0 {
			f.add(kindOf(m[2]), "")
		}
	}
	resolved := false
	for _, m := range fieldVariable.FindAllStringSubmatch(line, -1) {
		if value := f.constants[m[2]]; value != "" && m[3] == "" {
			f.addNames(m[1], value)
			resolved = true
		}
	}
	if f.isLua {
		if !resolved && setsQOS.MatchString(line) {
			f.add(QOS, "")
		}
		return
	}
	for _, m := range fieldWord.FindAllStringSubmatch(line, -1) {
		f.addNames(m[1]+m[2], m[3])
	}
}

func (f *finder) findInTable(name string) {
	holds := tableName.FindStringSubmatch(name)
	if holds == nil {
		return
	}
	field, body := holds[1], f.tables[name]
	for _, m := range tableKey.FindAllStringSubmatch(body, -1) {
		if m[3] != "" {
			f.addNames(field, m[1]+m[2])
		}
	}
	for _, m := range tableItem.FindAllStringSubmatch(body, -1) {
		if m[2] == "" {
			f.addNames(field, m[1])
		}
	}
}

var (
	// getent group staff, chgrp -R "$GROUP", or id -Gn "$user" | grep -qw staff. In Lua the command is a string, and the name may be joined to it.
	groupCommand = regexp.MustCompile(`(?:\bgetent\s+group|\bchgrp(?:\s+-[\w-]+)*|\b(?:id\s+-(?:Gn|nG)|groups\s+["'$])[^|]*\|(?:\s*tr\b[^|]*\|)?\s*grep(?:\s+-\w+)*)` +
		`\s+["']?(?:\\b|\\<|\^)?(\$\{?|%|\s*\.\.\s*)?(\w[\w.@-]*)`)
	// getgrnam("staff"), or posix.getgroup(name).
	groupCall = regexp.MustCompile(`\b(?:getgrnam|getgroup)\s*\(\s*(["']?)(\w[\w.@-]*)`)
)

func (f *finder) findUnixGroups(line string) {
	add := func(name string, isVariable bool) {
		if isVariable {
			name = f.constants[strings.TrimRight(name, ".")]
		}
		f.add(UnixGroup, name)
	}
	for _, m := range groupCommand.FindAllStringSubmatch(line, -1) {
		add(m[2], m[1] != "")
	}
	for _, m := range groupCall.FindAllStringSubmatch(line, -1) {
		add(m[2], m[1] == "")
	}
}
