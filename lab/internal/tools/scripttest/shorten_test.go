package scripttest

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHugeOutputIsCutShort(t *testing.T) {
	huge := "x" + strings.Repeat("é", 4<<20)
	for verbose, longest := range map[bool]int{false: 2 << 10, true: 5 << 20} {
		result := Result{Verdict: Failed, Message: huge, Log: "> exec dump\n" + huge + "\nFAIL: a.txtar:2: no match\n"}
		result.shorten(verbose)
		report, err := JUnit([]Result{result})
		require.NoError(t, err)
		require.Less(t, len(result.Log), longest)
		require.Less(t, len(report), 200<<10)
		for _, text := range []string{result.Log, string(report)} {
			assert.True(t, utf8.ValidString(text))
			for _, part := range []string{"exec dump", "bytes are left out", "a.txtar:2: no match"} {
				assert.True(t, strings.Contains(text, part), "verbose=%t: no %q", verbose, part)
			}
		}
	}
}
