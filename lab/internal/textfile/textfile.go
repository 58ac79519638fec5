// Package textfile reads text as editors on any system save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
)

// Decode returns the text of a file with "\n" for every line end and no byte order mark.
// It reads UTF-16 too, which is what Windows PowerShell writes. Other bytes pass unchanged.
func Decode(data []byte) string {
	text := string(data)
	if order := utf16Order(data); order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(text, "\ufeff"))
}

// utf16Order goes by the byte order mark or, with none, by the zero bytes of two ASCII characters.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data)%2 != 0:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	case len(data) < 4:
		return nil
	case data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return binary.LittleEndian
	case data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return binary.BigEndian
	}
	return nil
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
