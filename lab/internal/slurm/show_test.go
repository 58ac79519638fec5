package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// shownNode is some lines of what Slurm 26.05 printed. Package lab's tests read whole recordings.
const shownNode = `NodeName=node2 Arch=x86_64 CoresPerSocket=1 
   CfgTRES=cpu=4,mem=4G,billing=4
   AllocTRES=
   Reason=bad disk State=IDLE [root@2026-12-25T11:28:27]
          NodeName=ghost [see log]
   Comment=rack 4 CPUTot=99

`

func TestParseShow(t *testing.T) {
	node := []Field{
		{"NodeName", "node2"}, {"Arch", "x86_64"}, {"CoresPerSocket", "1"},
		{"CfgTRES", "cpu=4,mem=4G,billing=4"}, {"AllocTRES", ""},
		{"Reason", "bad disk State=IDLE [root@2026-12-25T11:28:27]\nNodeName=ghost [see log]"},
		{"Comment", "rack 4 CPUTot=99"},
	}
	records, err := ParseShow(shownNode+shownNode, "NodeName")
	require.NoError(t, err)
	assert.Equal(t, [][]Field{node, node}, records)

	records, err = ParseShow("No nodes in the system\n", "NodeName")
	require.NoError(t, err)
	assert.Empty(t, records)

	_, err = ParseShow(shownNode, "PartitionName")
	require.ErrorContains(t, err, "not with PartitionName=")
}

func TestAnyReasonComesBackFromShow(t *testing.T) {
	line := rapid.OneOf(rapid.StringMatching(`[^\n]+`), rapid.SampledFrom([]string{"NodeName=x", "   State=UP", " "}))
	checkProperty(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 4).Draw(t, "lines")
		out := "NodeName=a\n   Reason=" + strings.Join(lines, "\n"+reasonIndent) + "\n\nNodeName=b\n\n"
		records, err := ParseShow(out, "NodeName")
		require.NoError(t, err)
		require.Equal(t, [][]Field{{{"NodeName", "a"}, {"Reason", strings.Join(lines, "\n")}}, {{"NodeName", "b"}}}, records)
	})
}

func FuzzParseShow(f *testing.F) {
	f.Add(shownNode + shownNode)
	f.Fuzz(func(t *testing.T, out string) {
		records, _ := ParseShow(out, "NodeName")
		for _, record := range records {
			require.Equal(t, "NodeName", record[0].Key)
			for _, field := range record {
				firstLine, _, _ := strings.Cut(field.Value, "\n")
				require.Contains(t, out, field.Key+"="+firstLine)
			}
		}
	})
}
