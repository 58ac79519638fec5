package lab

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestComposeFolderHasNotDrifted(t *testing.T) {
	const dir, remedy = "../compose", "run `make compose`"
	t.Setenv("SLURMLAB_SUBNETS", "")
	read := func(dir string) map[string]string {
		files := map[string]string{}
		require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || name == ".env" || name == ".slurmlab-env" {
				return err
			}
			content, err := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(content)
			return err
		}))
		return files
	}
	committed := read(dir)
	release := regexp.MustCompile(`for Slurm (\d+\.\d+)`).FindStringSubmatch(committed["compose.yaml"])
	require.NotNil(t, release, remedy)

	cfg, err := Config{Slurm: "testing"}.resolve()
	require.NoError(t, err)
	project, err := composeProject(cfg, release[1]+".0", dir)
	require.NoError(t, err)
	require.NotEmpty(t, project.Image.Sources, "Compose builds from images/, where the files that start with #!, and no others, must have the run bit")
	fresh := t.TempDir()
	require.NoError(t, project.Write(fresh))
	assert.Equal(t, read(fresh), committed, remedy)
}

func TestComposeRefusesByNameAndWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	err := WriteCompose(t.Context(), Config{HostFolders: []string{t.TempDir()}, Nodes: []NodeGroup{{Name: "fixed"}, {Name: "burst", Max: 4}}}, dir)
	require.ErrorContains(t, err, "the group burst is elastic")
	require.ErrorContains(t, err, "HostFolder")
	assert.NotContains(t, err.Error(), "fixed")
	assert.NoDirExists(t, dir)
}
