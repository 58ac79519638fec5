//go:build compat

// Package compat checks today's command line against a released one. scripts/test-compat.sh builds both and runs it.
// It imports nothing of the product, so no change to that can weaken it.
package compat

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	releaseFolder = flag.String("release", "", "the source of a release, with its binary in bin/, in a folder named as its commit")
	nextFolder    = flag.String("next", "", "the source of the release after it, if that is checked too")
	currentBinary = flag.String("current", "", "today's binary")
)

// A program is the path of a slurmlab binary.
type program string

func programs(t *testing.T) (released, current program) {
	t.Helper()
	require.True(t, *releaseFolder != "" && *currentBinary != "", "run this with `make test-compat`")
	return program(filepath.Join(*releaseFolder, "bin/slurmlab")), program(*currentBinary)
}

func releaseCommit() string { return filepath.Base(*releaseFolder) }

func releaseHas(name string) bool {
	_, err := os.Stat(filepath.Join(*releaseFolder, name))
	return err == nil
}

// assertAllowed fails for each break that the changelog does not name with an upgrade step.
func assertAllowed(t *testing.T, breaks ...string) {
	t.Helper()
	assert.NoError(t, judge(readChangelog(t), releaseCommit(), breaks))
}

// stretched applies SLURMLAB_TIME_SCALE.
func stretched(limit time.Duration) time.Duration {
	scale, err := strconv.ParseFloat(os.Getenv("SLURMLAB_TIME_SCALE"), 64)
	if err != nil {
		return limit
	}
	return time.Duration(scale * float64(limit))
}

// run returns the output of a command that must succeed. It also works in a test's cleanup.
func (p program) run(t *testing.T, limit time.Duration, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), stretched(limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, string(p), args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	require.NoError(t, cmd.Run(), "%s\n%s%s", cmd, &stdout, &stderr)
	t.Logf("%4.1f s: %s", time.Since(began).Seconds(), strings.Join(args, " "))
	return strings.TrimSpace(stdout.String())
}

const (
	commandLimit = 2 * time.Minute
	// buildLimit is for a command that may have to build an image first.
	buildLimit = 15 * time.Minute
)

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	limit := time.After(stretched(commandLimit))
	for !condition() {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-limit:
			require.FailNow(t, "gave up waiting for "+what)
		}
	}
}
