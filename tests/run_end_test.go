//go:build full

package tests

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runScript gives `slurmlab run` a script of testdata, which gets slurmlab as its argument.
func runScript(t *testing.T, work, yaml, wait, script string) outcome {
	t.Helper()
	script, err := filepath.Abs(filepath.Join("testdata", script))
	require.NoError(t, err)
	cmd := slurmlabCommand(t, limited(t), "run", "--no-venv", "-f", labYAML(t, yaml), "--wait", wait, script, slurmlabBinary(t))
	cmd.Dir, cmd.Env = work, append(os.Environ(), "SLURMLAB_KEEP=", "SLURMLAB_EVIDENCE="+t.TempDir(), "TMPDIR="+t.TempDir())
	return finish(t, cmd)
}

// broughtBy reads the folder that run names.
func broughtBy(t *testing.T, run outcome) map[string]string {
	t.Helper()
	named := regexp.MustCompile(`outside the shared folders is in (.*)`).FindStringSubmatch(run.stderr)
	require.NotNil(t, named, run.stderr)
	files, folder := map[string]string{}, os.DirFS(named[1])
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := fs.ReadFile(folder, name)
			files[name] = string(content)
		}
		return err
	}))
	return files
}

func TestRunWaitsForJobsThatCanEnd(t *testing.T) {
	t.Parallel()
	work := realTempDir(t)
	// Job 6 is behind one that lacks a node, so it waits for backfill.
	const yaml = "accounting: false\nnodes: [{count: 2}]\nconf: {slurm: {SchedulerParameters+: bf_interval=8}}\n"
	run := runScript(t, work, compactYAML(yaml), "1h", "leaves-jobs.sh")
	require.Zero(t, run.code, run.stderr)

	first, _ := os.ReadFile(work + "/slurm-5.out")
	assert.Equal(t, "begin\nend\n", string(first))
	assert.Regexp(t, `waiting at most .* for:\n    job [4-6] `, run.stderr)
	_, stuck, _ := strings.Cut(run.stderr, "could not start")
	assert.ElementsMatch(t, []string{"job 1", "job 2", "job 3", "job 4"}, regexp.MustCompile(`job \d`).FindAllString(stuck, -1), run.stderr)
	assert.Regexp(t, `^\S+/results/one shared/second$|^shared/second \S+/results/one$`, strings.Join(slices.Sorted(maps.Keys(broughtBy(t, run))), " "))
	assert.NoDirExists(t, filepath.Dir(strings.TrimSpace(run.stdout)))
}

func TestRunWaitsForASubmissionInTheBackground(t *testing.T) {
	t.Parallel()
	cmd := slurmlabCommand(t, limited(t), "run", "--no-venv", "-f", labYAML(t, oneNodeYAML()), "sh", "-c", `(sleep 1; sbatch --wrap 'sleep 1; touch done') >/dev/null 2>&1 &`)
	cmd.Dir = realTempDir(t)
	succeed(t, cmd)
	assert.FileExists(t, cmd.Dir+"/done")
}

func TestRunBringsFilesFromEveryHost(t *testing.T) {
	t.Parallel()
	const yaml = "accounting: false\nnodes: [{name: own, count: 2, scratch: 8M}, {name: packed, count: 3, per_container: 3, scratch: 8M}]\n"
	run := runScript(t, realTempDir(t), yaml, "1s", "scatters-files.sh")
	require.Equal(t, 125, run.code, run.stderr)

	assert.Equal(t, map[string]string{
		"before-reset-1/on-own1/tmp/a": "a\n", "before-reset-1/on-own1/scratch/a": "a\n", "before-reset-1/shared/a": "a\n",
		"before-reset-1/on-own1/dev/shm/a":    "a\n",
		"before-reset-1/on-packed1/var/tmp/b": "b\n", "before-reset-1/on-packed1/scratch/b": "b\n",
		"on-own1/tmp/c [*\n": "c [*\n\n", "shared/c [*\n": "c [*\n\n", "on-own2/tmp/d": "d\n", "on-packed3/tmp/d": "d\n",
	}, broughtBy(t, run))
	assert.Regexp(t, `at most 1 GiB, so these are lost.*\n    on-own1/tmp/huge\n`, run.stderr)
	assert.Regexp(t, `were cancelled:\n    job \d "endless" is RUNNING on packed2\n.*--wait 1s`, run.stderr)
	assert.FileExists(t, strings.TrimSpace(run.stdout)+"/log")
}
