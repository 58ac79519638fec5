package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// bash itself is the judge of what the words mean.
func FuzzWordsStayWords(f *testing.F) {
	for _, seed := range []string{"", "plain", "a b", "it's", `"$(id)" \`, "line\nbreak", "*", "~", "a=b", "[1]=x", "#", "名"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		word = strings.ReplaceAll(word, "\x00", "")
		var variables Variables
		variables.Set("ONE", word)
		variables.SetList("MANY", []string{word, word})
		bash := exec.Command("bash")
		bash.Stdin = strings.NewReader(variables.String() + `printf '%s\0' "$ONE" "${MANY[@]}" ` + Join(word))
		out, err := bash.Output()
		require.NoError(t, err)
		require.Equal(t, strings.Repeat(word+"\x00", 4), string(out))
	})
}
