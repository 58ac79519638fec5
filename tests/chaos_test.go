//go:build full

package tests

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/labtest"
)

const chaosExamples = "../examples/chaos"

// A plantedBug is a tool in chaosExamples.
type plantedBug struct{ tool, kind, fault, failure string }

var plantedBugs = []plantedBug{
	{"retries-blindly.sh", "lost-reply", "lost-reply at sbatch 1", "the same work was submitted twice: job 2 repeats job 1"},
	{"trusts-silence.sh", "lost-request", "lost-request at squeue 1", "the same work was submitted twice: job 2 repeats job 1"},
	{"trusts-accounting.sh", "accounting-lags", "accounting-lags at sbatch 1", "the command ended with exit code 1"},
	{"asks-too-late.sh", "forgotten", "forgotten at job 1 end", "the command ended with exit code 1"},
	{"fears-preemption.sh", "preempted", "preempted at job 1 start", "the command ended with exit code 1"},
}

// chaosResult is what --json prints.
type chaosResult struct {
	Verdict string
	Finding struct {
		Faults, Failures  []string
		Recurred, Repeats int
	}
	Runs []struct {
		Verdict string
		Faults  []string
	}
	Calls []struct {
		Command string
		Calls   int
	}
}

// forSearch is in place of limited, since a search is five labs' worth of work.
func forSearch(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(labtest.Context(t), 15*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// inExamples runs the command line in chaosExamples, with the lab that is there.
func inExamples(t *testing.T, ctx context.Context, command string, args ...string) outcome {
	t.Helper()
	cmd := slurmlabCommand(t, ctx, append([]string{command, "-f", "lab.yaml", "--no-venv"}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "SLURMLAB_EVIDENCE="+t.TempDir())
	require.NoError(t, os.CopyFS(cmd.Dir, os.DirFS(chaosExamples)))
	result := finish(t, cmd)
	if command == "chaos" {
		assert.NoFileExists(t, filepath.Join(cmd.Dir, "result.txt"), "each run has a copy of the folder")
	}
	return result
}

func explore(t *testing.T, ctx context.Context, wantCode int, args ...string) (result chaosResult, out string) {
	t.Helper()
	out = t.TempDir()
	ended := inExamples(t, ctx, "chaos", append([]string{"--json", "--out", out}, args...)...)
	require.Equal(t, wantCode, ended.code, "%s%s", ended.stdout, ended.stderr)
	require.NoError(t, json.Unmarshal([]byte(ended.stdout), &result))
	return result, out
}

var faultLine = regexp.MustCompile(`(?m)^[^#\n].*`)

// find returns the fault file of a bug that fails every time.
func (bug plantedBug) find(t *testing.T, ctx context.Context, options ...string) (file string) {
	result, out := explore(t, ctx, 1, append(options, "--", "./"+bug.tool)...)
	file = filepath.Join(out, "faults.txt")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, []string{bug.fault}, faultLine.FindAllString(string(text), -1))
	assert.Contains(t, result.Finding.Failures, bug.failure)
	assert.NotZero(t, result.Finding.Repeats)
	assert.Equal(t, result.Finding.Repeats, result.Finding.Recurred)
	page, err := os.ReadFile(filepath.Join(out, "report.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "Submitted batch job")
	assert.Contains(t, string(page), "<b>job 1 ")
	return file
}

// The soak searches through every kind, and repeats each failure ten times.
func TestChaosFindsThePlantedBugs(t *testing.T) {
	t.Parallel()
	for i, bug := range plantedBugs {
		t.Run(bug.tool, func(t *testing.T) {
			t.Parallel()
			file := bug.find(t, forSearch(t), "--kinds", bug.kind, "--repeats", "1", "--parallel", "1")
			if i > 0 {
				return
			}
			// The tool itself ends with 0.
			back := inExamples(t, limited(t), "run", "--faults", file, "--", "./"+bug.tool)
			assert.Equal(t, 125, back.code)
			assert.Contains(t, back.stderr, bug.failure)
			mended := inExamples(t, limited(t), "run", "--faults", file, "--", "./careful.sh")
			assert.Zero(t, mended.code, mended.stderr)
		})
	}
}

func TestChaosPassesACarefulTool(t *testing.T) {
	t.Parallel()
	result, out := explore(t, forSearch(t), 0, "--kinds", "lost-reply,accounting-down,accounting-lags", "--runs", "3", "--", "./careful.sh")
	assert.Equal(t, "passed", result.Verdict)
	require.Len(t, result.Runs, 3)
	for _, run := range result.Runs {
		assert.Equal(t, "survived", run.Verdict, run.Faults)
	}
	assert.Contains(t, result.Calls, struct {
		Command string
		Calls   int
	}{"sbatch", 1})
	assert.NoFileExists(t, filepath.Join(out, "faults.txt"))
}

func TestChaosShrinksToTheFaultsThatFailACheck(t *testing.T) {
	t.Parallel()
	// It tries twice. With the check, its own exit code does not count. No run may meet another's mark, which a reset would leave.
	result, _ := explore(t, forSearch(t), 1, "--kinds", "lost-reply", "--repeats", "1", "--parallel", "1", "--check", `test -s listed && test "$SLURMLAB_EXIT_CODE" = 3`,
		"--", "sh", "-c", `"$0" exec --name "$SLURMLAB_LAB" -- sudo mkdir /opt/mark || exit; sinfo >listed || sinfo >listed; exit 3`, slurmlabBinary(t))
	assert.Equal(t, []string{"lost-reply at sinfo 1", "lost-reply at sinfo 2"}, result.Finding.Faults)
}

func TestChaosBlamesNoFaultForACommandThatFailsWithout(t *testing.T) {
	t.Parallel()
	once := filepath.Join(t.TempDir(), "once")
	ended := inExamples(t, forSearch(t), "chaos", "--out", t.TempDir(), "--parallel", "1", "--", "sh", "-c", `sinfo && mkdir "$0"`, once)
	assert.Equal(t, 2, ended.code)
	assert.Contains(t, ended.stderr, "with no fault it passed once, and the next time the command ended with exit code 1")
	assert.Contains(t, ended.stderr, "File exists")
}

func TestChaosLeavesNoCommandWhenItIsKilled(t *testing.T) {
	t.Parallel()
	ctx := forSearch(t)
	// This pipe ends with the last process that has it.
	held, holder, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = held.Close() }()
	cmd := slurmlabCommand(t, ctx, "chaos", "-f", labYAML(t, oneNodeYAML()), "--no-venv", "--out", "found", "--", "sh", "-c", `sleep 100 & kill -9 $PPID; wait; echo outlived >&3`)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = t.TempDir(), append(os.Environ(), "TMPDIR="+t.TempDir()), []*os.File{holder}
	require.EqualError(t, cmd.Run(), "signal: killed")
	require.NoError(t, holder.Close())
	said, err := io.ReadAll(held)
	require.NoError(t, err)
	assert.Empty(t, string(said))
}

func TestRunUnderFaultsTellsOfAHangAndOfWhatNeverCame(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "faults.txt")
	require.NoError(t, os.WriteFile(file, []byte("# clean run: 1s, 0 repeated, 0 left\nlong-wait at sbatch 1 for 5m\nrestart at sbatch 2\n"), 0o600))

	ended := inExamples(t, limited(t), "run", "--faults", file, "--wait", "0", "--", "sbatch", "job.sh")
	assert.Equal(t, 125, ended.code)
	assert.Contains(t, ended.stderr, `"restart at sbatch 2" was not tried: its moment never came`)
	assert.Contains(t, ended.stderr, "jobs were left behind: 1 (job.sh)")

	ended = inExamples(t, limited(t), "run", "--faults", file, "--timeout", "1s", "--", "sleep", "1000")
	assert.NotZero(t, ended.code)
	assert.Contains(t, ended.stderr, "the command hung")
}

func TestChaosRefusesBadInputBeforeAnyLab(t *testing.T) {
	t.Parallel()
	mine := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(mine, "faults.txt"), []byte("lost-reply at sbatch 1\nlost at sbatch 2\n"), 0o600))
	for cause, args := range map[string][]string{
		"name a folder and a command": {"--", "true"},
		"is no kind of fault":         {"--out", t.TempDir(), "--skip", "meteor", "--", "true"},
		"--runs must be":              {"--out", t.TempDir(), "--runs", "0", "--", "true"},
		"faults.txt is in the way":    {"--out", mine, "--", "true"},
		"command not found":           {"--out", t.TempDir(), "--", "no-such-tool"},
	} {
		ended := inExamples(t, labtest.Context(t), "chaos", args...)
		assert.Equal(t, 2, ended.code, cause)
		assert.Contains(t, ended.stderr, cause)
	}
	assert.Contains(t, slurmlabFails(t, labtest.Context(t), "run", "--faults", filepath.Join(mine, "faults.txt"), "--", "true"), `faults.txt:2: "lost" is no kind`)
}

// These scripts see what each kind of fault does to Slurm's own commands.
func TestEachFaultIsReal(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/faults/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			slurmlab(t, limited(t), "test", "--timeout", "8m", script)
		})
	}
}
