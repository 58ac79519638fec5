//go:build full

package tests

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScriptsPass(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Glob("../examples/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range append(examples, "testdata/commands.txtar") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, slurmlab(t, limited(t), "test", "--timeout=8m", path), "1 passed, 0 failed, 0 skipped")
		})
	}
}

func TestFailingScriptExplainsItself(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	junit := filepath.Join(folder, "junit.xml")
	cmd := slurmlabCommand(t, limited(t), "test", "--junit", junit, "testdata/broken-lua.txtar")
	cmd.Env = append(os.Environ(), "SLURMLAB_EVIDENCE="+folder, "SLURMLAB_KEEP=")
	result := finish(t, cmd)

	require.Equal(t, 1, result.code, result.stderr)
	const failure = "testdata/broken-lua.txtar:7: sbatch failed with exit code 1"
	assert.Contains(t, result.stdout, "# This part fails,")
	assert.Contains(t, result.stdout, "> sbatch --wrap true\n")
	assert.Contains(t, result.stdout, failure)
	assert.Contains(t, result.stdout, "attempt to index")
	assert.NotContains(t, result.stdout, "passes")
	assert.NotContains(t, result.stdout, "never")
	pages, err := filepath.Glob(folder + "/broken-lua-*/report.html")
	require.NoError(t, err)
	require.Len(t, pages, 1)
	assert.Contains(t, result.stdout, filepath.Dir(pages[0]))

	var report struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Failure  struct {
				Message string `xml:"message,attr"`
			} `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	text, err := os.ReadFile(junit)
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &report))
	assert.Equal(t, 1, report.Suite.Failures)
	assert.Equal(t, failure, report.Suite.Failure.Message)
}

func TestOneBadScriptStopsTheRunBeforeAnyLab(t *testing.T) {
	t.Parallel()
	bad := filepath.Join(t.TempDir(), "bad.txtar")
	require.NoError(t, os.WriteFile(bad, []byte("sinfo\nsbach job.sh\n"), 0o600))
	result := finish(t, slurmlabCommand(t, limited(t), "test", "testdata/commands.txtar", bad))
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stderr, bad+`:2: unknown command "sbach"`)
	assert.Empty(t, result.stdout)
}

func TestAnEmptyShardSaysSoAndReplacesAnOldReport(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	script, junit := filepath.Join(folder, "a.txtar"), filepath.Join(folder, "junit.xml")
	require.NoError(t, os.WriteFile(script, []byte("sinfo\n-- lab.yaml --\n"+compactYAML(smallestLabYAML)), 0o600))
	for i, want := range []string{"(?s)^shard 1/2 has 1 of the 1 runs\n.*1 passed", "^shard 2/2 has 0 of the 1 runs\n0 passed"} {
		assert.Regexp(t, want, slurmlab(t, limited(t), "test", "--shard", []string{"1/2", "2/2"}[i], "--junit", junit, script))
		report, err := os.ReadFile(junit)
		require.NoError(t, err)
		assert.Equal(t, i == 0, regexp.MustCompile("<testcase ").Match(report), "%s", report)
	}
}
