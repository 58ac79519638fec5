package workcopy

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACopyIsLikeTheFolderAndLeavesItAlone(t *testing.T) {
	above := t.TempDir()
	original := filepath.Join(above, "work")
	for _, name := range []string{"tool.py", "work/sub/run.sh", "work/.venv/pyvenv.cfg", "work/out/report.html"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(above, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(above, name), []byte(name), 0o750))
	}
	then := time.Date(2020, 1, 2, 3, 4, 5, 0, time.Local)
	require.NoError(t, os.Chtimes(original+"/sub/run.sh", then, then))
	require.NoError(t, os.Symlink("../tool.py", original+"/link"))

	root := t.TempDir()
	work, err := Surround(original, root)
	require.NoError(t, err)
	require.NoError(t, Copy(original, work, original+"/out", nil))

	info, err := os.Lstat(work + "/sub/run.sh")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o750), info.Mode())
	assert.True(t, then.Equal(info.ModTime()))
	text, err := os.ReadFile(work + "/link")
	require.NoError(t, err)
	assert.Equal(t, "tool.py", string(text))
	environment, err := os.Readlink(work + "/.venv")
	require.NoError(t, err)
	assert.Equal(t, original+"/.venv", environment)
	assert.NoDirExists(t, work+"/out")

	require.NoError(t, os.Chmod(work+"/sub", 0o500))
	require.NoError(t, os.Chmod(root, 0o700))
	require.NoError(t, Empty(root))
	info, err = os.Stat(root)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm(), "it stays private")
	assert.NoDirExists(t, work)
	assert.FileExists(t, original+"/.venv/pyvenv.cfg")
	assert.FileExists(t, above+"/tool.py")
}

func TestAHugeFolderIsRefusedUnlessItsDataIsShared(t *testing.T) {
	original, work := t.TempDir(), t.TempDir()
	require.NoError(t, os.Mkdir(original+"/data", 0o700))
	require.NoError(t, os.WriteFile(original+"/data/huge", nil, 0o600))
	require.NoError(t, os.Truncate(original+"/data/huge", mostGiB<<30+1))
	require.ErrorContains(t, Copy(original, work, "", nil), "give the data to --share")

	require.NoError(t, Copy(original, work, "", []string{original + "/data"}))
	shared, err := os.Readlink(work + "/data")
	require.NoError(t, err)
	assert.Equal(t, original+"/data", shared)
}
