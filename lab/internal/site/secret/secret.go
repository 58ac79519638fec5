// Package secret takes passwords and tokens out of a script without changing what the script decides.
package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "REMOVED"

// A Finding is a line that holds something like a secret.
type Finding struct {
	Line int
	// DecidesBy names the variable if its value was left in, because the script's logic depends on it.
	DecidesBy string
}

const (
	// word is an unquoted word of a shell command.
	word = `[^\s"'$\x60(;&|)<>\\][^\s"'\x60;&|)<>]*`
	// argument is a word, with or without quotes.
	argument = `(?:"([^"]+)"|'([^']+)'|(` + word + `))`
	// sameCommand passes over further arguments.
	sameCommand = `(?:"[^"]*"|'[^']*'|[^;&|"'])*?`
)

// In each pattern the value is the last group that matched.
var (
	quotedAssignment = regexp.MustCompile(`([\w.-]+)["']?\]?\s*(?:=>|[=:])\s*(?:"((?:\\.|[^"\\])+)"|'((?:\\.|[^'\\])+)')`)
	// bareAssignment is for shells only: in other languages a bare word is code.
	bareAssignment = regexp.MustCompile(`([\w.-]+)=(` + word + `)`)
	option         = regexp.MustCompile(`--(password|token)\s+` + argument)

	inURL = regexp.MustCompile(`://[^\s/:@]*:([^\s/@"']+)@`)
	// byPlace finds what is a secret because of where it stands.
	byPlace = []*regexp.Regexp{
		inURL,
		regexp.MustCompile(`(?:\bBearer|(?i:authorization: *(?:basic|bearer|token)))\s+([\w.~+/=-]{8,})(?:["'\\]|\s*$)`),
		regexp.MustCompile(`\b(?:mysql\w*|mariadb[\w-]*)\b` + sameCommand + `\s-p` + argument),
		regexp.MustCompile(`\bsshpass\s+-p\s*` + argument),
		regexp.MustCompile(`\bipmitool\b` + sameCommand + `\s-P\s*` + argument),
		regexp.MustCompile(`\bcurl\b` + sameCommand + `\s(?:-u|--user)\s*["']?[^\s:]+:(` + word + `)`),
		regexp.MustCompile(`\b(eyJ[\w-]+\.[\w-]+\.[\w-]+)`), // a JSON web token, such as Slurm's own
		regexp.MustCompile(`://hooks\.[\w.]+/([\w/-]+)`),
	}

	// filledIn is a value that the script completes as it runs.
	filledIn = regexp.MustCompile(`^\$|\$[{(]|\$[A-Z_]{2}|%[sdq]|\{\w*\}|\x60`)
	// setting is a value that nobody takes for a password: a switch, a small number, a path or an option.
	setting = regexp.MustCompile(`^(?i:yes|no|true|false|on|off|none|null|nil|[yn]|\d{1,3}|[~.]?/[\w./-]*|--?[a-z-]+|\s*)$`)

	secretName = regexp.MustCompile(`(^|_)(\w*(password|passwd|passphrase)|secret|` +
		`(db|mysql|sql|ldap|bind|smtp|mail|admin|root|user|ipmi|bmc|redis|influx|api|auth)_?(pass|pwd?)|` +
		`(api|auth|access|bearer|bot|slack|vault|influx|github|gitlab|jwt|secret)_?token|(api|access|secret|private)_?key)(_?\d+)?$`)
	// An ambiguous name holds a secret only if the value looks made up.
	ambiguousName = regexp.MustCompile(`(^|_)(pass|pwd?|token|key)(_?\d+)?$`)
	camelHump     = regexp.MustCompile(`([a-z])([A-Z])`)
	mixedRun      = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]|[A-Za-z]{5}\d|\d[A-Za-z]{5}|\w[!#*^]|[A-Za-z0-9]{20}`)
)

// snakeCase writes dbPassword and db-password as db_password.
func snakeCase(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(camelHump.ReplaceAllString(name, "${1}_$2")))
}

func isSecret(name, value string) bool {
	name = snakeCase(name)
	switch {
	case setting.MatchString(value):
		return false
	case secretName.MatchString(name):
		return true
	case strings.HasSuffix(name, "key") && len(value) < 16:
		return false
	}
	return ambiguousName.MatchString(name) && len(value) >= 6 && !strings.Contains(value, " ") && mixedRun.MatchString(value)
}

// Hide returns the script with Mark in place of the secrets that it recognises.
func Hide(script string, isShell bool) (string, []Finding) {
	named := []*regexp.Regexp{quotedAssignment, option}
	if isShell {
		named = append(named, bareAssignment)
	}
	deciding := decidingNames(script)
	lines := strings.Split(script, "\n")
	var findings []Finding
	for i, original := range lines {
		for _, pattern := range byPlace {
			lines[i] = replace(lines[i], pattern, func([]int) bool { return true })
		}
		for _, pattern := range named {
			line := lines[i]
			lines[i] = replace(line, pattern, func(m []int) bool {
				name, value := line[m[2]:m[3]], line[m[len(m)-2]:m[len(m)-1]]
				if !isSecret(name, value) || isBetweenStrings(line, m[len(m)-2], value) {
					return false
				}
				if name = name[strings.LastIndex(name, ".")+1:]; deciding[name] {
					findings = append(findings, Finding{i + 1, name})
				}
				return !deciding[name]
			})
		}
		if lines[i] != original {
			findings = append(findings, Finding{Line: i + 1})
		}
	}
	return strings.Join(lines, "\n"), slices.Compact(findings)
}

// HideInURL replaces the password of a URL.
func HideInURL(text string) string { return replace(text, inURL, func([]int) bool { return true }) }

// replace hides the value of each match that is wanted. It passes the match's indexes, which end with the value's.
func replace(line string, pattern *regexp.Regexp, wanted func(match []int) bool) string {
	var result strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(line, -1) {
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		from, to := match[len(match)-2], match[len(match)-1]
		if !filledIn.MatchString(line[from:to]) && wanted(match) {
			result.WriteString(line[done:from] + Mark)
			done = to
		}
	}
	return result.String() + line[done:]
}

// isBetweenStrings reports whether what looks like a quoted value is code, as in: "password='" .. pw .. "'".
func isBetweenStrings(line string, from int, value string) bool {
	var open byte
	for i := 0; i < from-1; i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open != 0 && (line[from-1] == open || strings.IndexByte(value, open) >= 0)
}

const (
	variable = `"?\$?\{?(?:\w+\.)*(\w+)\}?"?`
	operand  = `(?:""|''|'[^']*'|` + variable + `)`
)

var (
	comparison = regexp.MustCompile(operand + `(?:\s*(?:==|~=|!=|=~)\s*|\s+(?:-eq|-ne|eq|ne|in)\s+)` + operand)
	shellTest  = regexp.MustCompile(`(?:\[|\btest)\s+` + operand + `\s+=\s+` + operand)
	// Any password passes a test for emptiness, and so does Mark.
	testsEmptiness = regexp.MustCompile(`^(""|'')|(""|''|\bnil|\bNone)$`)
	steering       = regexp.MustCompile(`(?:\b(?:exit|case)\s+|\w\[|\b(?:find|g?match|startswith)\((?:[\w.]+,\s*)?|\bgrep\s+(?:-\w+\s+)*|\bjob\w*\.\w+\s*=\s*)` + variable)
)

// decidingNames returns the variables that a script compares, searches for, exits with or puts in a job.
func decidingNames(script string) map[string]bool {
	names := map[string]bool{}
	for _, pattern := range []*regexp.Regexp{comparison, shellTest, steering} {
		for _, match := range pattern.FindAllStringSubmatch(script, -1) {
			if !testsEmptiness.MatchString(match[0]) {
				for _, name := range match[1:] {
					names[name] = true
				}
			}
		}
	}
	return names
}

var (
	keyFile    = regexp.MustCompile(`(?i)\.(key|pem|p12|jwks|keytab)$|jwks|netrc|my\.cnf$|^(id_\w+|\.env|slurmdbd\.conf)$`)
	secretStem = regexp.MustCompile(`(^|_)(\w*(passwords?|passwd)|(db|pg)?pass|secrets?|tokens?|creds?|credentials?)$`)
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// IsKeyFile reports whether a file's name is that of a key, or of a well-known store of passwords.
func IsKeyFile(name string) bool { return keyFile.MatchString(path.Base(name)) }

// IsNamedAsSecret is true of db_secrets.sh, and false of bypass.lua.
func IsNamedAsSecret(name string) bool {
	base := path.Base(name)
	return secretStem.MatchString(snakeCase(base)) || secretStem.MatchString(snakeCase(strings.TrimSuffix(base, path.Ext(base))))
}

// HoldsPrivateKey reports whether a text has a private key in PEM form.
func HoldsPrivateKey(text string) bool { return privateKey.MatchString(text) }
