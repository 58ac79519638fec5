// Package frames carries lists of strings of any bytes over a stream, as the image's Perl reads and writes them.
// A list is its strings, each after its length in 4 bytes. A message is a list after its own length.
package frames

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// ErrGarbled means that bytes are not a list.
var ErrGarbled = errors.New("garbled message")

// Pack makes one string of a list.
func Pack(fields ...string) string { return string(appendList(nil, fields)) }

func appendList(to []byte, fields []string) []byte {
	for _, field := range fields {
		to = append(binary.BigEndian.AppendUint32(to, uint32(len(field))), field...)
	}
	return to
}

// Unpack undoes Pack.
func Unpack(list string) ([]string, error) {
	var fields []string
	for list != "" {
		if len(list) < 4 {
			return nil, ErrGarbled
		}
		end := 4 + int64(binary.BigEndian.Uint32([]byte(list[:4])))
		if end > int64(len(list)) {
			return nil, ErrGarbled
		}
		fields, list = append(fields, list[4:end]), list[end:]
	}
	return fields, nil
}

// Message is a list as it is sent.
func Message(fields ...string) []byte {
	message := appendList(make([]byte, 4), fields)
	binary.BigEndian.PutUint32(message, uint32(len(message)-4))
	return message
}

// Read reads one message, which has at least one string.
func Read(from io.Reader) ([]string, error) {
	var length [4]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return nil, err
	}
	// Read as it comes: when an exec fails, the engine's error text stands where the length should.
	var list bytes.Buffer
	if _, err := io.CopyN(&list, from, int64(binary.BigEndian.Uint32(length[:]))); err != nil {
		return nil, err
	}
	if list.Len() == 0 {
		return nil, ErrGarbled
	}
	return Unpack(list.String())
}

// A Sender writes whole messages, and is safe for concurrent use.
type Sender struct {
	To io.Writer
	mu sync.Mutex
}

// Send writes one message. It reports no failure, which the reader of the same connection will meet too.
func (s *Sender) Send(fields ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.To.Write(Message(fields...))
}
