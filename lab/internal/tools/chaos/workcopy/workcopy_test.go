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
	require.NoError(t, Copy(original, work, original+"/out"))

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

func TestAHugeFolderIsRefusedUnread(t *testing.T) {
	original := t.TempDir()
	require.NoError(t, os.WriteFile(original+"/data", nil, 0o600))
	require.NoError(t, os.Truncate(original+"/data", mostGiB<<30+1))
	assert.ErrorContains(t, Copy(original, t.TempDir()), "give the data to --share")
}
