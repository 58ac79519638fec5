//go:build full

package tests

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// pytestResults has, for each test, "passed" or else the kind and the text of what went wrong.
func pytestResults(t *testing.T, folder string) map[string]string {
	text, err := os.ReadFile(folder + "/junit.xml")
	require.NoError(t, err)
	var report struct {
		Cases []struct {
			Name   string `xml:"name,attr"`
			Faults []struct {
				XMLName xml.Name
				Text    string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal(text, &report))
	results := map[string]string{}
	for _, each := range report.Cases {
		results[each.Name] = "passed"
		for _, fault := range each.Faults {
			results[each.Name] = fault.XMLName.Local + ": " + fault.Text
		}
	}
	return results
}

// labsOfPytest are those that testdata/pytest/conftest.py has seen.
func labsOfPytest(t *testing.T, folder string) []string {
	names, err := os.ReadFile(folder + "/labs")
	require.NoError(t, err)
	return strings.Fields(string(names))
}

func TestPytestGivesLabsLikeNewAndExplainsFailures(t *testing.T) {
	t.Parallel()
	ctx := afterImage(t)
	cmd := pytestCommand(t, ctx, "--junitxml=junit.xml", "test_labs.py", "test_failures.py")
	result := finish(t, cmd)
	require.Equal(t, 1, result.code, "%s%s", result.stdout, result.stderr)
	const evidence = `.*report.html are in /`
	wanted := map[string]string{
		"test_leaves_traces":           `^passed$`,
		"test_has_only_the_marker":     `^passed$`,
		"test_has_no_lab":              `^passed$`,
		"test_finds_no_trace":          `^passed$`,
		"test_meets_no_earlier_job":    `^passed$`,
		"test_waits_in_vain":           `^failure: .*job 1 to be COMPLETED.*PENDING.*node1.*planted reason` + evidence,
		"test_does_its_own_waiting":    `^failure: .*assert.*job 1, "wrap", is FAILED.*JobId=1.*exit code: 3.*planted output` + evidence,
		"test_passes_as_a_daemon_dies": `^failure: in the lab .*slurmd` + evidence,
		"test_fails_in_a_teardown":     `^error: .*planted teardown` + evidence,
		"test_meets_its_fault":         `^passed$`,
		"test_never_meets_its_fault":   `^error: .*"lost-request at sbatch 1" was not tried` + evidence,
		"test_has_a_wrong_key":         `^error: the test got no lab: nodes\[0\].cpus: "many" is not a whole number$`,
	}
	results := pytestResults(t, cmd.Dir)
	assert.Len(t, results, len(wanted))
	for test, pattern := range wanted {
		assert.Regexp(t, "(?s)"+pattern, results[test], test)
	}
	folder := regexp.MustCompile(`report.html are in (\S+waits_in_vain\S+)`).FindStringSubmatch(result.stdout)
	require.NotNil(t, folder, result.stdout)
	page, err := os.ReadFile(folder[1] + "/report.html")
	require.NoError(t, err)
	assert.Contains(t, string(page), "test_failures.py::test_waits_in_vain")
	saved, _ := filepath.Glob(cmd.Dir + "/evidence/*")
	assert.Len(t, saved, 5)
	for _, name := range labsOfPytest(t, cmd.Dir) {
		assert.Empty(t, partsLabelled(t, "slurmlab.lab="+name))
	}
}

func TestPytestRunsOnEachVersionUnderXdistAndKeepsAFailedLab(t *testing.T) {
	t.Parallel()
	_, err := lab.BuildImage(labtest.Context(t), lab.Config{Slurm: "24.11"})
	require.NoError(t, err)
	ctx := afterImage(t)
	cmd := pytestCommand(t, ctx, "--junitxml=junit.xml", "-n2", "--slurmlab-versions=24.11,testing", "--slurmlab-keep", "test_versions.py")
	result := finish(t, cmd)
	t.Cleanup(func() {
		for _, name := range labsOfPytest(t, cmd.Dir) {
			_ = lab.Down(context.Background(), name) // All but one are gone.
		}
	})
	results := pytestResults(t, cmd.Dir)
	require.Len(t, results, 4, "%s%s", result.stdout, result.stderr)
	for _, test := range []string{"test_needs_a_new_slurm[slurmtesting]", "test_names_its_version", "test_has_no_lab"} {
		assert.Equal(t, "passed", results[test], test)
	}
	kept := regexp.MustCompile(`slurmlab shell --name (\S+)`).FindStringSubmatch(results["test_needs_a_new_slurm[slurm24.11]"])
	require.NotNil(t, kept, result.stdout)
	assert.Contains(t, slurmlab(t, ctx, "exec", "--name", kept[1], "--", "sinfo", "--version"), " 24.11.")
	for _, name := range labsOfPytest(t, cmd.Dir) {
		assert.Equal(t, name == kept[1], len(partsLabelled(t, "slurmlab.lab="+name)) > 0, name)
	}
}

func TestPytestsLabsEndWithAKilledRun(t *testing.T) {
	t.Parallel()
	ctx := afterImage(t)
	cmd, cache := pytestCommand(t, ctx, "test_killed.py"), newCache(t)
	cmd.Env = append(cmd.Env, "SLURMLAB_CACHE="+cache)
	// pytest's forked child lives until this input ends.
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	defer func() { _ = input.Close() }()
	cmd.Args = append(cmd.Args, "--capture=no")
	require.NoError(t, cmd.Start())
	state, err := cmd.Process.Wait()
	require.NoError(t, err)
	require.Equal(t, -1, state.ExitCode())
	name := labsOfPytest(t, cmd.Dir)[0]
	eventually(t, ctx, "the test's lab and the spare one to go", func() error {
		claims, _ := filepath.Glob(cache + "/owners/*/*")
		if left := append(claims, partsLabelled(t, "slurmlab.lab="+name)...); len(left) > 0 {
			return fmt.Errorf("%q", left)
		}
		return nil
	})
}
