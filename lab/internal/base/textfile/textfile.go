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

// Decode returns the text of a file with "\n" for every line end and no byte order mark.
// It reads UTF-16 too, which is what Windows PowerShell writes. Other bytes pass unchanged.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked(data)), data) // None of these decoders can fail.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(text), "\ufeff"))
}

// unmarked decodes text with no byte order mark. Released versions take the zero bytes of two ASCII characters for UTF-16.
func unmarked(data []byte) transform.Transformer {
	switch {
	case len(data) < 4 || len(data)%2 != 0:
	case data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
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
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
