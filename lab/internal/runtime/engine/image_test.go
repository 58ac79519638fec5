package engine

import (
	"io"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/jsonstream"
	"github.com/stretchr/testify/assert"
)

func TestBuildOutputComesInWholeLinesUpToItsError(t *testing.T) {
	const stream = `{"stream":"Step 2/2 : RUN x"}{"stream":"\n"}
{"stream":"\u001b[91mE: no such\u001b[0m"}{"stream":"\u001b[91m package\r\n\nbye\n\u001b[0m"}
{"errorDetail":{"code":100,"message":"returned a non-zero code: 100"}}{"stream":"late\n"}`
	var got []string
	lines := lineSplitter{emit: func(line string) { got = append(got, line) }}
	err := readMessages(io.NopCloser(strings.NewReader(stream)), func(m jsonstream.Message) { lines.add(m.Stream) })
	assert.EqualError(t, err, "returned a non-zero code: 100")
	assert.Equal(t, []string{"Step 2/2 : RUN x", "E: no such package", "bye"}, got)
}
