package sqldump

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// eachPiece goes through the text by lines, and through a long line in pieces: one may be larger than the memory.
// A piece is first if it starts a statement, or is a line between statements. The dump tools start each on a new line.
// The result is the line of the statement in which the text ends, or 0.
func eachPiece(ctx context.Context, path string, take func(piece []byte, first bool) error) (unfinished int, err error) {
	// It is read more than once, so a pipe will not do.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, textfile.ReadError(path, err)
	}
	defer func() { _ = file.Close() }()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return 0, textfile.ReadError(path, err)
		}
	}
	lines := bufio.NewReaderSize(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), 64<<10)
	sql := lexer{delimiter: []byte(";")}
	for line, began, startsLine := 1, 1, true; ctx.Err() == nil; {
		piece, err := lines.ReadSlice('\n')
		first := startsLine && sql.between()
		if first {
			began = line
		}
		sql.read(piece, first)
		if err := take(piece, first); err != nil {
			return 0, err
		}
		switch startsLine = err == nil; {
		case startsLine:
			line++
		case errors.Is(err, io.EOF) && sql.between() && string(sql.delimiter) == ";":
			return 0, nil
		case errors.Is(err, io.EOF):
			return began, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, textfile.ReadError(path, err)
		}
	}
	return 0, ctx.Err()
}

var (
	// These two lines are for the client, and have no delimiter.
	newDelimiter = regexp.MustCompile(`(?i)^DELIMITER\s+(\S+)`)
	sandbox      = regexp.MustCompile(`^/\*M?!999999\\- .*\*/`)
)

// A lexer finds where statements end, as the mariadb client does.
type lexer struct {
	delimiter   []byte
	inStatement bool
	// closer ends the quoted text or the comment that is being read.
	closer  string
	escaped bool
}

func (l *lexer) between() bool { return !l.inStatement && (l.closer == "" || l.closer == "\n") }

func (l *lexer) read(piece []byte, first bool) {
	if first {
		if match := newDelimiter.FindSubmatch(piece); match != nil {
			l.delimiter = bytes.Clone(match[1])
			return
		}
		piece = piece[len(sandbox.Find(piece)):]
	}
	at := func(text string) bool { return len(piece) >= len(text) && string(piece[:len(text)]) == text }
	for ; len(piece) > 0; piece = piece[1:] {
		switch c := piece[0]; {
		case l.escaped:
			l.escaped = false
		case l.closer != "":
			if c == l.closer[0] && at(l.closer) {
				piece, l.closer = piece[len(l.closer)-1:], ""
			}
			l.escaped = c == '\\' && (l.closer == "'" || l.closer == `"`)
		case c <= ' ':
		case c == l.delimiter[0] && bytes.HasPrefix(piece, l.delimiter):
			piece, l.inStatement = piece[len(l.delimiter)-1:], false
		case c == '\'' || c == '"' || c == '`':
			l.closer, l.inStatement = string(rune(c)), true
		case c == '#' || c == '-' && at("--") && (len(piece) == 2 || piece[2] <= ' '):
			l.closer = "\n"
		case c == '/' && at("/*") && !at("/*!") && !at("/*M!"): // The server runs what those two hold.
			piece, l.closer = piece[1:], "*/"
		default:
			l.inStatement = true
		}
	}
}
