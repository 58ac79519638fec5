//go:build full

package tests

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestANameThatPicksNoTestFailsTheScript(t *testing.T) {
	t.Parallel()
	result := finish(t, exec.CommandContext(labtest.Context(t), "../scripts/test.sh", "--pick", "Pass Passes$ Pass$ Skips Renamed", "./tests/testdata/picked"))
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stdout, "the reason")
	assert.Regexp(t, `(^|\n)test.sh: no test ran for the name Pass\$\ntest.sh: no test ran for the name Renamed\n$`, result.stderr)
	assert.NotRegexp(t, `name (Pass|Passes\$|Skips)\n`, result.stderr)
}
