//go:build full

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuickStartFailsAndIsMendedAsItsPageSays(t *testing.T) {
	t.Parallel()
	const script = "examples/quick-start/limit.txtar"
	page, err := os.ReadFile("../docs/quick-start.md")
	require.NoError(t, err)
	block := func(pattern string) string {
		found := regexp.MustCompile("(?s)" + pattern + "\n(.*?)```").FindSubmatch(page)
		require.NotNil(t, found, pattern)
		return string(found[1])
	}

	folder := t.TempDir()
	cmd := slurmlabCommand(t, limited(t), "test", script)
	cmd.Dir, cmd.Env = "..", append(os.Environ(), "SLURMLAB_EVIDENCE="+folder, "SLURMLAB_KEEP=")
	result := finish(t, cmd)
	require.Equal(t, 1, result.code, result.stderr)
	varying := regexp.MustCompile(`Slurm [\d.]+ .*|\([\d.]+s\)| are in .*`)
	assert.Equal(t, varying.ReplaceAllString(block(`\$ slurmlab test `+script), ""), varying.ReplaceAllString(result.stdout, ""))
	reports, err := filepath.Glob(folder + "/limit-*/report.html")
	require.NoError(t, err)
	require.Len(t, reports, 1)
	report, err := os.ReadFile(reports[0])
	require.NoError(t, err)
	assert.True(t, regexp.MustCompile("Partition(TimeLimit|Config)").Match(report), "the report gives the reason")

	text, err := os.ReadFile("../" + script)
	require.NoError(t, err)
	mended := filepath.Join(folder, "limit.txtar")
	require.NoError(t, os.WriteFile(mended, append(text, block("```yaml")...), 0o600))
	assert.Contains(t, slurmlab(t, limited(t), "test", mended), "1 passed, 0 failed, 0 skipped")
}
