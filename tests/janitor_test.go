//go:build full

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestAnInitThatFailsInTheBackgroundCopy(t *testing.T) {
	t.Parallel()
	ctx, cache, name := afterImage(t), newCache(t), labName(t)
	program := filepath.Join(t.TempDir(), "importer.test")
	build := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-o", program, "./testdata/importer")
	succeed(t, build)

	// Its tests use labtest without Main, so its lab would be left to the janitor.
	o := startOwner(t, ctx, exec.CommandContext(ctx, program, "-test.run=TestKeep"), cache)
	<-o.ended
	require.True(t, o.ProcessState.Success())
	assert.Contains(t, o.printed(), "warning: the janitor is not running")
	assert.Contains(t, o.printed(), "the port is taken")
	require.Empty(t, partsLabelled(t, o.label))
	files, err := filepath.Glob(filepath.Join(cache, "owners/*/*"))
	require.NoError(t, err)
	assert.Empty(t, files)

	up := exec.CommandContext(ctx, program, "-test.run=TestUp")
	up.Env = append(os.Environ(), "SLURMLAB_CACHE="+cache, "LAB_NAME="+name)
	result := finish(t, up)
	assert.Regexp(t, `(?s)the autoscaler .* did not start.*the port is taken`, result.stdout)
	assert.ErrorIs(t, lab.Down(ctx, name), lab.ErrNoLab, "nothing is left behind")
}
