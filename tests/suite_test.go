//go:build suite

package tests

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

var slurmSource = flag.String("slurm-source", "", "a checkout of Slurm 24.11, which scripts/test-suite.sh gets")

// checkoutWith is Slurm's suite with these modules of ours in place of its own.
func checkoutWith(t *testing.T, modules ...string) string {
	folder := filepath.Join(t.TempDir(), "a checkout", "testsuite", "python")
	require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join(*slurmSource, "testsuite", "python"))))
	require.NoError(t, os.RemoveAll(filepath.Join(folder, "tests")))
	require.NoError(t, os.Mkdir(filepath.Join(folder, "tests"), 0o755))
	for _, module := range modules {
		text, err := os.ReadFile(filepath.Join("testdata", "suite", module+".py"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "tests", module+".py"), text, 0o644))
	}
	return filepath.Join(folder, "..", "..")
}

func runSuite(t *testing.T, env []string, args ...string) outcome {
	cmd := slurmlabCommand(t, labtest.Context(t), append([]string{"suite", "--slurm", "24.11"}, args...)...)
	cmd.Env = append(append(os.Environ(), "SLURMLAB_KEEP=0"), env...)
	return finish(t, cmd)
}

func TestSuitePassesSlurmsModules(t *testing.T) {
	t.Parallel()
	listing := func() string { return succeed(t, exec.Command("find", *slurmSource, "-printf", `%p %m %T@\n`)) }
	before, report := listing(), filepath.Join(t.TempDir(), "report.xml")
	// Accounting, GPUs, the version's name, and a step on several nodes.
	modules := []string{"test_101_1", "test_105_1", "test_108_2", "test_116_3"}

	result := runSuite(t, nil, append([]string{*slurmSource, "--junit", report}, modules...)...)
	require.Zero(t, result.code, "%s%s", result.stdout, result.stderr)
	assert.Regexp(t, `(?m)^\d+ passed, 0 failed, 0 skipped\n$`, result.stdout)
	text, err := os.ReadFile(report)
	require.NoError(t, err)
	for _, module := range modules {
		assert.Regexp(t, `\[\d/4\] ok +`+module+` `, result.stderr)
		assert.Regexp(t, `<testsuite name="`+module+`" tests="[1-9]\d*" failures="0"`, string(text))
	}
	assert.Equal(t, before, listing())
}

func TestSuiteExplainsAFailedModule(t *testing.T) {
	t.Parallel()
	evidence := t.TempDir()
	result := runSuite(t, []string{"SLURMLAB_KEEP=1", "SLURMLAB_EVIDENCE=" + evidence},
		checkoutWith(t, "test_900_1"), "-f", labYAML(t, "conf: {slurm: {MaxArraySize: 77}}"))
	kept := regexp.MustCompile(`slurmlab down --name (\S+)`).FindStringSubmatch(result.stdout)
	require.NotNil(t, kept, "%s%s", result.stdout, result.stderr)
	defer func() { assert.NoError(t, lab.Down(labtest.Context(t), kept[1])) }()

	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stdout, "FAIL  test_900_1  test_fails: ")
	assert.Contains(t, result.stdout, "4 passed, 1 failed, 1 skipped, 1 failed as the suite expects, 1 need a built source tree\n")
	for name, line := range map[string]string{"pytest.log": "echo planted", "slurm/slurmctld.log": "JobId=1", "report.html": "test_900_1 test_fails failed"} {
		paths, err := filepath.Glob(filepath.Join(evidence, "test_900_1-*", name))
		require.NoError(t, err)
		require.Len(t, paths, 1, name)
		text, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		assert.Contains(t, string(text), line)
	}
	assert.Contains(t, slurmlab(t, labtest.Context(t), "exec", "--name", kept[1], "--node", "suite", "--", "cat", "/var/log/suite/pytest.log"), "test_fails FAILED")
}

func TestSuiteGoesOnAfterAModuleHangsOrCrashes(t *testing.T) {
	t.Parallel()
	result := runSuite(t, []string{"SLURMLAB_EVIDENCE=" + t.TempDir()},
		checkoutWith(t, "test_900_2", "test_900_3", "test_900_4"), "--timeout", "45s", "--parallel", "1")
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stdout, "FAIL  test_900_2  (the module): it was ended at its time limit", result.stderr)
	assert.Contains(t, result.stdout, "FAIL  test_900_3  (the module): pytest ended with exit code 0, and no whole report")
	assert.Contains(t, result.stdout, "1 passed, 2 failed, 0 skipped\n")
}

func TestSuiteNoticesADaemonsCrashOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	result := runSuite(t, []string{"SLURMLAB_EVIDENCE=" + t.TempDir()}, checkoutWith(t, "test_900_5"))
	if !strings.Contains(result.stdout, "kernel.core_pattern is") {
		assert.Regexp(t, `warning: test_900_5: .*crashed.*core`, result.stdout, result.stderr)
	}
	assert.Regexp(t, `(?m)^1 passed, `, result.stdout)
}

func TestSuiteDoesNotPassWhenNothingRan(t *testing.T) {
	t.Parallel()
	checkout := checkoutWith(t, "test_900_2", "test_900_4")
	for argument, said := range map[string]string{"-knothing": "pytest chose no test", "--bogus": "unrecognized arguments: --bogus"} {
		result := runSuite(t, nil, checkout, "--shard", "2/2", "--", argument)
		assert.Equal(t, 1, result.code)
		assert.Contains(t, result.stderr, "running 1 of 2 modules")
		assert.Contains(t, result.stderr, said)
	}
}
