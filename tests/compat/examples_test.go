//go:build compat

package compat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// needs skips a test of what a release did not have yet, or of an example that the changelog has given up.
func needs(t *testing.T, name string) string {
	t.Helper()
	if !releaseHas(name) || judge(readChangelog(t), releaseCommit(), []string{name}) == nil {
		t.Skipf("%.7s promises no %s", releaseCommit(), name)
	}
	return filepath.Join(*releaseFolder, name)
}

// runsElsewhere reports whether the next release, or else today's tree, has the same files. Its own tests then run them.
func runsElsewhere(t *testing.T, names ...string) bool {
	t.Helper()
	return !slices.ContainsFunc(names, func(name string) bool {
		text, err := os.ReadFile(filepath.Join(*releaseFolder, name))
		require.NoError(t, err)
		later, _ := os.ReadFile(filepath.Join(cmp.Or(*nextFolder, "../.."), name))
		return !bytes.Equal(text, later)
	})
}

func TestReleasedScriptsPass(t *testing.T) {
	t.Parallel()
	_, current := programs(t)
	var all, toRun []string
	for _, pattern := range []string{"examples/*.txtar", "examples/*/*.txtar", "tests/testdata/*.txtar"} {
		found, err := filepath.Glob(filepath.Join(*releaseFolder, pattern))
		require.NoError(t, err)
		for _, path := range found {
			name := strings.TrimPrefix(path, *releaseFolder+"/")
			if judge(readChangelog(t), releaseCommit(), []string{name}) == nil {
				continue
			}
			all = append(all, path)
			meantToFail := strings.HasPrefix(filepath.Base(path), "broken-") || name == "examples/quick-start/limit.txtar"
			if !runsElsewhere(t, name) && !meantToFail {
				toRun = append(toRun, path)
			}
		}
	}
	require.NotEmpty(t, all)
	current.run(t, commandLimit, append([]string{"test", "--check"}, all...)...)
	if len(toRun) > 0 {
		// The clock's examples of 90df6f1 run jobs for days, at a stop for each minute.
		report := current.run(t, 25*time.Minute, append([]string{"test"}, toRun...)...)
		assert.Contains(t, report, fmt.Sprintf("%d passed, 0 failed, 0 skipped", len(toRun)))
	}
}

func TestReleasedRequestsFareAsTheyDid(t *testing.T) {
	t.Parallel()
	folder := filepath.Dir(needs(t, "examples/compare/requests.txt"))
	released, current := programs(t)
	type outcome struct{ State, Partition, QOS, Reason string }
	type comparison struct {
		Requests    int
		Differences []struct {
			Request struct {
				User    string
				Options []string
			}
			Old, New outcome
		}
	}
	ask := func(p program) (answer comparison, text []byte) {
		ctx, cancel := context.WithTimeout(t.Context(), stretched(buildLimit))
		defer cancel()
		cmd := exec.CommandContext(ctx, string(p), "compare", "old.yaml", "new.yaml", "--requests", "requests.txt", "--json")
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = folder, &stderr
		text, err := cmd.Output()
		require.EqualError(t, err, "exit status 1", "%s", &stderr)
		require.NoError(t, json.Unmarshal(text, &answer), "%s", &stderr)
		return answer, text
	}
	want, promised := ask(released)
	got, today := ask(current)
	require.NotEmpty(t, want.Differences)
	assert.Equal(t, want, got)
	assertKeepsKeys(t, "compare", promised, today)
}

func TestTheReleasedPytestExamplePasses(t *testing.T) {
	t.Parallel()
	example := filepath.Dir(needs(t, "examples/pytest/conftest.py"))
	_, current := programs(t)
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(example)))
	ctx, cancel := context.WithTimeout(t.Context(), stretched(buildLimit))
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/python3", "-m", "pytest", "--basetemp", t.TempDir()+"/tmp")
	cmd.Dir = folder
	cmd.Env = slices.Concat(cmd.Environ(), []string{"PATH=" + filepath.Dir(string(current)) + ":" + os.Getenv("PATH")})
	// A user who has such a copy may install today's plugin beside it.
	plugin, err := filepath.Abs("../../lab/python")
	require.NoError(t, err)
	cmd.Env = append(cmd.Env, "PYTHONPATH="+plugin, "PYTEST_PLUGINS=slurmlab.plugin")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Regexp(t, `= \d+ passed in `, string(out))
}
