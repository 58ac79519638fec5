//go:build full

package tests

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/labtest"
)

// complaints keeps the errors that would fail a test.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestAGoTestRunsUnderAFileOfFaults(t *testing.T) {
	t.Parallel()
	test := &complaints{TB: t}
	t.Cleanup(func() {
		assert.Contains(t, test.text, `"lost-request at squeue 9" was not tried`)
		assert.NotContains(t, test.text, "sbatch")
	})
	c := labtest.NewWithFaults(test, compact(smallestLab), "testdata/two-faults.txt")
	tool := exec.CommandContext(limited(t), "sh", "-c", "sbatch --wrap=true || echo refused; srun hostname")
	tool.Env = labtest.Commands(test, c).Env
	assert.Equal(t, "refused\nnode1", succeed(t, tool))
}
