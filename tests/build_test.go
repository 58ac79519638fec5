//go:build full

package tests

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestBuildLayer(t *testing.T) {
	t.Parallel()
	path := labYAML(t, `
accounting: false
nodes: [{count: 1}]
build:
  - install 'my tool' /usr/local/bin/tool
  - |
    echo 1.2.3; touch /etc/passwd # as root
    printf '%s\n' "it's \$HOME" "$(cat data/*)" >/usr/local/share/made
`)
	folder := filepath.Dir(path)
	require.NoError(t, os.Mkdir(folder+"/data", 0o700))
	require.NoError(t, os.WriteFile(folder+"/data/text", []byte("data"), 0o600))
	require.NoError(t, os.WriteFile(folder+"/my tool", []byte("#!/bin/sh\ncat /usr/local/share/made"), 0o600))
	cfg, err := lab.LoadConfig(path)
	require.NoError(t, err)
	c, ctx := newCompactLab(t, cfg)
	assert.Equal(t, "it's $HOME\ndata\n", outputOf(t, ctx, submit(t, ctx, c, "tool")))
	assert.GreaterOrEqual(t, c.Version().Major, 22, "a command's output is not Slurm's version")

	var progress strings.Builder
	cfg.Progress = &progress
	_, err = lab.BuildImage(ctx, cfg)
	require.NoError(t, err)
	assert.Empty(t, progress.String(), "the layer is cached")

	plain, err := lab.BuildImage(ctx, lab.Config{})
	require.NoError(t, err)
	before := untaggedImagesOn(t, plain.Name)
	mark := rand.Text()
	cfg.Build = []string{"true", "echo the cause >&2; (exit 7); true", "echo not reached"}
	cfg.BuildFiles = map[string]lab.File{mark: {}}
	_, err = lab.Start(ctx, cfg)
	require.ErrorContains(t, err, "the build command `"+cfg.Build[1]+"` exited with code 7\n    the cause\nIts folder had "+mark)
	assert.Contains(t, progress.String(), "image: copying to /opt/build: "+mark+"\n")
	assert.NotContains(t, progress.String(), "not reached")
	assert.Subset(t, before, untaggedImagesOn(t, plain.Name), "the failed build left an image")
}

// untaggedImagesOn lists the images that are one step above another, and that nothing builds on.
func untaggedImagesOn(t *testing.T, name string) (ids []string) {
	t.Helper()
	parent := succeed(t, exec.Command("docker", "image", "inspect", "--format", "{{.Id}}", name))
	all := strings.Fields(succeed(t, exec.Command("docker", "image", "ls", "--quiet", "--filter", "dangling=true")))
	// Other tests remove images meanwhile, so it may fail for some.
	listing := finish(t, exec.Command("docker", append([]string{"image", "inspect", "--format", "{{.Parent}} {{.Id}}", parent}, all...)...))
	for line := range strings.Lines(listing.stdout) {
		if id, is := strings.CutPrefix(line, parent); is {
			ids = append(ids, id)
		}
	}
	return ids
}
