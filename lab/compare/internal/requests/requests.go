// Package requests reads the job requests of a comparison from a file, or makes them from the labs' limits. It is pure.
package requests

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

const (
	// Most is how many requests one comparison takes.
	Most        = 10_000
	longestLine = 4096
	formOfALine = "a line is USER SBATCH-OPTIONS..., as in: alice --time=10"
	curlyQuotes = "“”‘’"
)

// A Request is one call of sbatch.
type Request struct {
	User    string
	Options []string
	// File and Line say where it was read, if it was.
	File string
	Line int
}

// String is the request as a line of a file.
func (r Request) String() string {
	// A file has no backslash outside quotes.
	return strings.ReplaceAll(shell.Join(append([]string{r.User}, r.Options...)...), `'\''`, `'"'"'`)
}

// Fault says which request an error is about.
func (r Request) Fault(err error) error {
	if r.Line > 0 {
		return fmt.Errorf("%s:%d: %w", r.File, r.Line, err)
	}
	return fmt.Errorf("the request %.120q: %w", r, err)
}

// Parse splits the text of a file into requests. [Request.Check] has yet to see them.
func Parse(file, text string) ([]Request, error) {
	var all []Request
	for i, line := range strings.Split(text, "\n") {
		r := Request{File: file, Line: i + 1}
		words, err := split(line)
		if err != nil {
			return nil, r.Fault(err)
		}
		if len(words) > 0 {
			r.User, r.Options = words[0], words[1:]
			all = append(all, r)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no requests: %s", file, formOfALine)
	}
	return all, nil
}

var (
	// Quotes group, and a # at the start of a word begins a comment.
	wordPattern = regexp.MustCompile(`#.*|(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^ \t'"])+|['"]`)
	quoted      = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"`)
	escapes     = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

func split(line string) (words []string, err error) {
	if len(line) > longestLine {
		return nil, fmt.Errorf("the line is longer than %d bytes", longestLine)
	}
	for _, word := range wordPattern.FindAllString(line, -1) {
		bare := quoted.ReplaceAllString(word, "")
		switch {
		case word[0] == '#':
			return words, nil
		case word == `'` || word == `"`:
			return nil, errors.New("a quote is not closed")
		case !utf8.ValidString(word):
			return nil, fmt.Errorf("%.60q is not UTF-8: save the file as that", word)
		case strings.ContainsAny(bare, curlyQuotes):
			return nil, fmt.Errorf("%.60s: only straight quotes group words", word)
		case strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsPrint(r) }):
			return nil, fmt.Errorf("%+.60q holds a character that does not show: type it again", word)
		case strings.HasSuffix(word, `\`):
			return nil, errors.New("no shell reads the line, so a backslash neither continues it nor keeps a space: use one line, and quotes")
		}
		words = append(words, quoted.ReplaceAllStringFunc(word, unquote))
	}
	return words, nil
}

func unquote(text string) string {
	inner := text[1 : len(text)-1]
	if text[0] == '"' {
		return escapes.Replace(inner)
	}
	return inner
}
