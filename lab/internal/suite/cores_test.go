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
	assert.Equal(t, files[1:2], Source{findsCores: true}.missedCores(files))
	assert.Equal(t, files[1:], Source{}.missedCores(files))
}
