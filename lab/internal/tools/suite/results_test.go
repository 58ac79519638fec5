package suite

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The file is pytest's report of tests/testdata/suite/test_900_1.py, with --tb=line and no logs.
func TestEachOutcomeIsReadAndWritten(t *testing.T) {
	text, err := os.ReadFile("testdata/junit.xml")
	require.NoError(t, err)
	tests, err := readJUnit(text)
	require.NoError(t, err)
	results := []Result{{Module: "test_900_1", Tests: tests}}
	assert.Equal(t, `FAIL  test_900_1  test_fails: AssertionError: assert 'planted\n' == ''
These have tests that need a built source tree, which a lab does not have: test_900_1
4 passed, 1 failed, 1 skipped, 1 failed as the suite expects, 1 need a built source tree
`, Summary(results))

	report, err := JUnit(results)
	require.NoError(t, err)
	assert.Contains(t, string(report), `<testsuite name="test_900_1" tests="8" failures="1" skipped="3">`)

	_, err = readJUnit(text[:len(text)/2])
	assert.Error(t, err)
}

func TestAnExitCodeThatTheReportDoesNotExplainIsAFailure(t *testing.T) {
	passed, failed := []Test{{Outcome: Passed}}, []Test{{Outcome: Failed}}
	assert.True(t, accountsFor(passed, 0))
	assert.True(t, accountsFor(failed, 1))
	assert.True(t, accountsFor(nil, noneChosen))
	assert.False(t, accountsFor(nil, 0))
	assert.False(t, accountsFor(passed, 1))
	assert.False(t, accountsFor(failed, 137))
	assert.True(t, accountsFor([]Test{{Outcome: NeedsBuild}}, stoppedEarly))
	assert.False(t, accountsFor([]Test{{Outcome: NeedsBuild}, {Outcome: Passed}}, stoppedEarly))
}

func TestAFaultAtTeardownIsAFailureWhateverTheLogSays(t *testing.T) {
	text, err := os.ReadFile("testdata/junit.xml")
	require.NoError(t, err)
	tests, err := readJUnit(bytes.ReplaceAll(text, []byte(`<failure message="`), []byte(`<failure message="failed on teardown with `)))
	require.NoError(t, err)
	assert.Equal(t, 2, Result{Tests: tests}.Count(Failed))
}

func TestARunOfSkipsAloneIsNoSuccess(t *testing.T) {
	skips := Result{Tests: []Test{{Outcome: Skipped}, {Outcome: NeedsBuild}}}
	assert.Contains(t, Summary([]Result{skips}), "no test ran")
	assert.False(t, skips.IsSuccess(false))
	assert.True(t, skips.IsSuccess(true), "as one shard of several")
	assert.True(t, Result{Tests: []Test{{Outcome: Skipped}, {Outcome: Passed}}}.IsSuccess(false))
	assert.False(t, Result{Tests: []Test{{Outcome: Failed}, {Outcome: Passed}}}.IsSuccess(true))
}
