//go:build full

package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// actionFolder is the action as a runner has it after its first step.
func actionFolder(t *testing.T) string {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root+"/scripts", os.DirFS("../scripts")))
	for _, folder := range []string{"bin", "images", "lab/internal/runtime/image"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	require.NoError(t, os.Symlink(slurmlabBinary(t), root+"/bin/slurmlab"))
	return root
}

func TestTheActionGivesEachJobANewLab(t *testing.T) {
	t.Parallel()
	ctx, root := limited(t), actionFolder(t)
	file := labYAML(t, "{compact: true, accounting: false, nodes: [{count: 1}]}")
	// job returns the name that later steps get.
	job := func(runner, name string) (string, outcome) {
		later := filepath.Join(t.TempDir(), "env")
		cmd := exec.CommandContext(ctx, root+"/scripts/action.sh", "up")
		cmd.Env = append(cmd.Environ(), "RUNNER_ENVIRONMENT=self-hosted", "RUNNER_NAME="+runner, "RUNNER_TEMP="+root, "GITHUB_ENV="+later,
			"LAB_FILE="+file, "LAB_SLURM=", "LAB_NAME="+name, "SLURMLAB_NAME=")
		result := finish(t, cmd)
		text, _ := os.ReadFile(later)
		name = strings.TrimSpace(strings.TrimPrefix(string(text), "SLURMLAB_NAME="))
		if name != "" {
			t.Cleanup(func() { _ = lab.Down(context.Background(), name) })
		}
		return name, result
	}
	step := func(name string, command ...string) string {
		cmd := slurmlabCommand(t, ctx, append([]string{"exec", "--"}, command...)...)
		cmd.Env = append(cmd.Environ(), "SLURMLAB_NAME="+name)
		return succeed(t, cmd)
	}
	started := func(runner string) string {
		name, result := job(runner, "default")
		require.Zero(t, result.code, result.stderr)
		require.NotEmpty(t, name)
		assert.Empty(t, step(name, "ls"), "the job got a used lab")
		step(name, "touch", runner)
		return name
	}

	started("one")
	other := started("two")
	started("one")
	_, result := job("one", other)
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stderr, "exists already")
	assert.Equal(t, "two", step(other, "ls"), "another runner's job lost its lab")
}

func TestTheCacheHoldsNoneOfTheUsersFiles(t *testing.T) {
	t.Parallel()
	ctx, root := limited(t), actionFolder(t)
	archive := filepath.Join(t.TempDir(), "image.tar")
	fill := func(text string) {
		succeed(t, exec.CommandContext(ctx, root+"/scripts/image-cache.sh", "fill", archive, "-f", labYAML(t, text)))
	}
	stock := slurmlab(t, ctx, "image", "build")
	for _, text := range []string{"debs: .", "image: " + stock} {
		fill(text)
		require.NoFileExists(t, archive, text)
	}
	fill("build: [cat lab.yaml]")
	assert.Contains(t, succeed(t, exec.CommandContext(ctx, "tar", "-xOf", archive, "manifest.json")), `"RepoTags":["`+stock+`"]`)
}
