// Package shell writes text for bash in which users' words stay words.
package shell

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join quotes each word that needs it, and joins them with spaces.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Variables is a file of assignments for a script to source.
type Variables struct{ strings.Builder }

// Set assigns a string.
func (v *Variables) Set(name, value string) { v.WriteString(name + "=" + Join(value) + "\n") }

// SetList assigns an array.
func (v *Variables) SetList(name string, values []string) {
	v.WriteString(name + "=(" + Join(values...) + ")\n")
}
