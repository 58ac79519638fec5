package suite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCoresThatNobodyWouldFindAreWarnedOf(t *testing.T) {
	for _, found := range []string{"core", "core.%p", "%e.core.%p"} {
		assert.Empty(t, coreWarning(found), found)
	}
	for _, lost := range []string{"|/usr/share/apport/apport -p%p", "/var/crash/%e.core", "dump.%p", ""} {
		assert.Contains(t, coreWarning(lost), "kernel.core_pattern", lost)
	}
	result := Result{Warning: "no cores"}
	assert.Equal(t, 1, strings.Count(Summary([]Result{result, {}, result}), "warning: no cores\n"))
}

func TestACoreIsMissedUnlessTheSuiteLooksForItsName(t *testing.T) {
	files := []string{"/logs/slurmd.log", "/logs/core", "/logs/slurmd.core.77"}
	summary := func(s Source, files []string) string {
		result := Result{Module: "test_1", Tests: []Test{{Outcome: Passed}}}
		s.judgeCores(files, &result)
		return Summary([]Result{result})
	}
	assert.Regexp(t, `^FAIL .* left /logs/core\n1 passed, 1 failed`, summary(Source{findsCores: true}, files))
	assert.Regexp(t, `^warning: test_1: .* left /logs/core, /logs/slurmd.core.77\. .*\n1 passed, 0 failed`, summary(Source{}, files))
	assert.Regexp(t, `^1 passed, 0 failed`, summary(Source{}, files[:1]))
}
