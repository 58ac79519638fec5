package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func printTable(rows [][]Field, delimiter string) string {
	var out strings.Builder
	for _, row := range rows {
		for _, field := range row {
			out.WriteString(field.Value + delimiter)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func TestAnyTextComesBackFromATable(t *testing.T) {
	delimiter := NewDelimiter()
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "|", " ", "\xff", delimiter[:4], NewDelimiter() + "\n"}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })
	row := rapid.Custom(func(t *rapid.T) []Field {
		return []Field{{"Name", text.Draw(t, "name")}, {"Comment", text.Draw(t, "comment")}}
	})
	checkProperty(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(row, 1, 5).Draw(t, "rows")
		out := printTable(rows, delimiter)

		got, err := ParseTable(out, delimiter, []string{"Name", "Comment"})
		require.NoError(t, err)
		require.Equal(t, rows, got)

		got, err = ParseTable("Name"+delimiter+"Comment"+delimiter+"\n"+out, delimiter, nil)
		require.NoError(t, err)
		require.Equal(t, rows, got)
	})
}

func TestParseTableRefuses(t *testing.T) {
	for out, want := range map[string]string{
		"":                   "no header",
		"A|B|\n1|2|\n3|":     "row 2 ends before its B",
		"A|B|\n1|2|3|\n":     "row 1 does not end after 2 columns",
		"A|B|\n1|\n2|3|\n4|": "row 1 does not end after 2 columns",
	} {
		_, err := ParseTable(out, "|", nil)
		assert.ErrorContains(t, err, want, out)
	}
}

func FuzzParseTable(f *testing.F) {
	f.Add("1|Xa\nb|X\n2|X|X\n")
	f.Fuzz(func(t *testing.T, out string) {
		if rows, err := ParseTable(out, "|X", []string{"ID", "Name"}); err == nil {
			require.Equal(t, out, printTable(rows, "|X"))
		}
	})
}
