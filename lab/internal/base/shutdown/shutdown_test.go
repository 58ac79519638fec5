package shutdown

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExitWaitsForAHoldAndRemovesFolders(t *testing.T) {
	const child, grace = "SLURMLAB_TESTS_PART", 10 * time.Millisecond
	if os.Getenv(child) != "" {
		_, _, err := TempDir("", "left-")
		require.NoError(t, err)
		release := Hold()
		time.AfterFunc(30*grace, func() {
			fmt.Print("undone")
			release()
		})
		Exit(143, grace)
	}
	temporary := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), child+"=exit", "TMPDIR="+temporary)
	out, _ := cmd.Output()

	assert.Equal(t, 143, cmd.ProcessState.ExitCode())
	assert.Equal(t, "undone", string(out))
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
