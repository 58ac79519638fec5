// Package message shapes the text of errors.
package message

import (
	"errors"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

// Indented sets text off on lines of its own, after a message. Empty text stays empty.
func Indented(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "\n    " + strings.ReplaceAll(text, "\n", "\n    ")
}

// LastLines is the end of text.
func LastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Command is the start of a command line.
func Command(argv []string) string {
	const longest = 120
	text := []rune(shell.Join(argv...))
	if len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(text)
}

// CutMiddle keeps the start, which has the command, and the end, which has the failure.
func CutMiddle(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	start, end := strings.ToValidUTF8(text[:longest/2], ""), strings.ToValidUTF8(text[len(text)-longest/2:], "")
	return fmt.Sprintf("%s[%d bytes are left out]%s", start, len(text)-len(start)-len(end), end)
}

// FirstFew cuts a list short, with a last item that counts the rest.
func FirstFew(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

// JoinFew is FirstFew for errors. It is nil for none.
func JoinFew[E error](all []E, most int) error {
	var errs []error
	for _, err := range all[:min(most, len(all))] {
		errs = append(errs, err)
	}
	if len(all) > most {
		errs = append(errs, fmt.Errorf("and %d more", len(all)-most))
	}
	return errors.Join(errs...)
}
