// Package textfile reads text as editors on any system save it.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrZeroBytes is Decode's error.
var ErrZeroBytes = errors.New("it has zero bytes, as UTF-16 with no byte order mark does: save it as UTF-8")

// Decode returns the text of a file with "\n" for every line end and no byte order mark.
// It reads UTF-16 that has the mark, which is what Windows PowerShell writes. Other bytes pass unchanged.
func Decode(data []byte) (string, error) {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // None of these decoders can fail.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(decoded), "\ufeff"))
	// In UTF-16 a line end has one beside it. Further down they may be a script's own data.
	if first, rest, _ := strings.Cut(text, "\n"); strings.Contains(first, "\x00") || strings.HasPrefix(rest, "\x00") {
		return "", ErrZeroBytes
	}
	return text, nil
}

// Read returns the bytes of a file or pipe, and refuses one of more than limitMiB.
func Read(name string, limitMiB int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, ReadError(name, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(limitMiB)<<20+1))
	if err != nil {
		return nil, ReadError(name, err)
	}
	if len(data) > limitMiB<<20 {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, limitMiB)
	}
	return data, nil
}

// ReadRegular is Read for a name that another file gave, where a pipe or device could block for ever.
// It also reports whether the file has a run bit.
func ReadRegular(name string, limitMiB int) (data []byte, executable bool, err error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, false, ReadError(name, err)
	case info.IsDir():
		return nil, false, fmt.Errorf("%s is a folder, not a file", name)
	case !info.Mode().IsRegular():
		return nil, false, fmt.Errorf("%s is not a regular file", name)
	}
	data, err = Read(name, limitMiB)
	return data, info.Mode()&0o111 != 0, err
}

// ReadError words a failure to read name without the name of the system call.
func ReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
