package textfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                                 "",
		"a\r\nb\rc\n":                      "a\nb\nc\n",
		"\xef\xbb\xbf\xef\xbb\xbfa":        "a",
		"caf\xe9":                          "caf\xe9", // for the caller to refuse, or to copy
		"\xef\xbb\xbfcaf\xe9":              "caf\xe9",
		"\xff\xfe\xe9\x00\r\x00\n\x00":     "é\n",
		"\xfe\xff\x00\xe9\xd8\x3d\xde\x00": "é😀",
		"\xff\xfea\x00b":                   "a\ufffd", // cut short
		"a\nb\x00":                         "a\nb\x00",
	} {
		text, err := Decode([]byte(data))
		assert.NoError(t, err, "%q", data)
		assert.Equal(t, want, text, "%q", data)
	}
	for _, data := range []string{"a\x00b\x00", "\x00a\x00b", "\n\x00a\x00", "\x2d\x4e\n\x00"} {
		_, err := Decode([]byte(data))
		assert.ErrorIs(t, err, ErrZeroBytes, "%q", data)
	}
}
