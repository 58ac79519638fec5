package tests

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// readBundle returns the files under a folder, by their paths in it.
func readBundle(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func saveBundle(t *testing.T, ctx context.Context, c *lab.Cluster) map[string]string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "new", "bundle")
	require.NoError(t, c.SaveEvidence(ctx, folder))
	return readBundle(t, folder)
}
