package tests

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// The binary stays in the checkout's bin/, where go build finds it up to date on the next run.
var buildBinary = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("SLURMLAB_TESTS_BINARY"); built != "" { // for a guest that has no Go
		return built, nil
	}
	path, err := filepath.Abs("../bin/tests/slurmlab")
	if err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../lab/cmd/slurmlab").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the command line: %w\n%s", err, out)
	}
	return path, nil
})

// slurmlabBinary is the path of the command line, built once for the whole run.
func slurmlabBinary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	require.NoError(t, err)
	return path
}

// slurmlabCommand prepares the command line, for a test that sets its input, folder or environment.
func slurmlabCommand(t *testing.T, ctx context.Context, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(ctx, slurmlabBinary(t), args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// An outcome is what a program on this machine printed, and its exit code.
type outcome struct {
	stdout, stderr string
	code           int
}

// finish runs a program on this machine to its end, whatever its exit code.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%s: %v", cmd, err)
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs a program on this machine that must succeed, and returns its output less the newlines at its end.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := finish(t, cmd)
	require.Zero(t, result.code, "%s\n%s%s", cmd, result.stdout, result.stderr)
	return strings.TrimRight(result.stdout, "\n")
}

// slurmlab runs the command line, which must succeed, and returns its output less the newlines at its end.
func slurmlab(t *testing.T, ctx context.Context, args ...string) string {
	t.Helper()
	return succeed(t, slurmlabCommand(t, ctx, args...))
}

// slurmlabFails runs the command line, which must fail, and returns its standard error.
func slurmlabFails(t *testing.T, ctx context.Context, args ...string) string {
	t.Helper()
	result := finish(t, slurmlabCommand(t, ctx, args...))
	require.NotZero(t, result.code, "slurmlab %q\n%s%s", args, result.stdout, result.stderr)
	return result.stderr
}

// labName is a new name for `slurmlab up`. A lab of that name is removed when the test ends.
// A test that needs no `up` passes the name of newLab's cluster to --name instead.
func labName(t *testing.T) string {
	name := "test-" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		if err := lab.Down(context.Background(), name); err != nil {
			assert.ErrorIs(t, err, lab.ErrNoLab)
		}
	})
	return name
}

// labYAML writes a lab.yaml in a new folder, and returns its path.
func labYAML(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lab.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
