package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Removed stands where a secret was in a script.
const Removed = "REMOVED"

// A Finding is a line that holds something like a secret.
type Finding struct {
	Line int
	// DecidesBy names the variable if its value was left in, because the script's logic depends on it.
	DecidesBy string
}

// Hide returns the script with Removed in place of its secrets, without changing what it decides.
func Hide(script string, isShell bool) (string, []Finding) {
	deciding := decidingNames(script)
	var hidden []replacement
	var findings []Finding
	for _, v := range find(script, !isShell) {
		if v.doubtful {
			continue
		}
		finding := Finding{Line: 1 + strings.Count(script[:v.from], "\n")}
		if name := v.name[strings.LastIndex(v.name, ".")+1:]; name != "" && deciding[name] {
			finding.DecidesBy = name
		} else {
			hidden = append(hidden, replacement{v.span, Removed})
		}
		if !slices.Contains(findings, finding) {
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
	return replace(script, hidden), findings
}

const (
	variable = `"?\$?\{?(?:\w+\.)*(\w+)\}?"?`
	operand  = `(?:""|''|'[^']*'|` + variable + `)`
)

var (
	comparison = regexp.MustCompile(operand + `(?:\s*(?:==|~=|!=|=~)\s*|\s+(?:-eq|-ne|eq|ne|in)\s+)` + operand)
	shellTest  = regexp.MustCompile(`(?:\[|\btest)\s+` + operand + `\s+=\s+` + operand)
	// Any password passes a test for emptiness, and so does Removed.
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
