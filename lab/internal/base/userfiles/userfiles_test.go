package userfiles

import (
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// tree gives each file the same content.
func tree(content string, names ...string) filetree.Tree {
	files := filetree.Tree{}
	for _, name := range names {
		files.Text(name, content)
	}
	return files
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// contents has "" for a folder, and leaves out the record.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != ".slurmlab-test" {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			all[name] = string(content)
		}
		return err
	}))
	return all
}

func TestWritingAgainReplacesOnlyItsOwn(t *testing.T) {
	first := filepath.Join(t.TempDir(), "first")
	require.NoError(t, Folder{Path: first, Kind: "test"}.Write(tree("old", "a", "gone/deep/b", "mixed/c", "edited", "odd\n\xff")))
	write(t, first+"/mixed/notes", "mine")
	write(t, first+"/edited", "mine")
	write(t, first+"/.slurmlab-new-"+strings.Repeat("A", 26)+"/0", "of a killed run")
	f := Folder{Path: first + "-moved", Kind: "test"}
	require.NoError(t, os.Rename(first, f.Path))

	require.NoError(t, f.Write(tree("new", "a")))
	assert.Equal(t, map[string]string{"a": "new", "mixed": "", "mixed/notes": "mine", "edited": "mine"}, contents(t, f.Path))
	require.NoError(t, Folder{Path: f.Path, Kind: "other"}.Write(tree("other", "z")))
	assert.FileExists(t, f.Path+"/a")
}

func TestARefusalChangesNothing(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"added":      func(dir string) error { return os.WriteFile(dir+"/z", nil, 0o644) },
		"edited":     func(dir string) error { return os.WriteFile(dir+"/sub/b", []byte("odd"), 0o644) },
		"run bit":    func(dir string) error { return os.Chmod(dir+"/sub/b", 0o755) },
		"folder":     func(dir string) error { return os.Mkdir(dir+"/z", 0o755) },
		"pipe":       func(dir string) error { return syscall.Mkfifo(dir+"/z", 0o644) },
		"link":       func(dir string) error { return os.Symlink("a", dir+"/z") },
		"dead link":  func(dir string) error { return os.Symlink("nowhere", dir+"/z") },
		"link above": func(dir string) error { return os.Symlink("sub", dir+"/y") },
		"file above": func(dir string) error { return os.WriteFile(dir+"/y", nil, 0o644) },
		"no record":  func(dir string) error { return os.Remove(dir + "/.slurmlab-test") },
		"not record": func(dir string) error { return os.WriteFile(dir+"/.slurmlab-test", []byte("mine"), 0o644) },
	} {
		f := Folder{Path: t.TempDir(), Kind: "test"}
		require.NoError(t, f.Write(tree("old", "a", "sub/b", "stale")))
		require.NoError(t, change(f.Path))
		if name == "pipe" {
			assert.ErrorContains(t, f.Write(tree("new", "z")), "in the way")
			continue
		}
		before, next := contents(t, f.Path), tree("new", "a", "sub/b", "y/c", "z")
		assert.ErrorContains(t, f.Check(next), "in the way", name)
		assert.ErrorContains(t, f.Write(next), "in the way", name)
		assert.Equal(t, before, contents(t, f.Path), name)
	}
}

func TestAFileThatWasAlikeStaysTheUsers(t *testing.T) {
	f := Folder{Path: t.TempDir(), Kind: "test"}
	write(t, f.Path+"/a", "same")
	require.NoError(t, f.Write(tree("same", "a", "b")))
	require.ErrorContains(t, f.Write(tree("new", "a")), "/a is in the way")
	require.NoError(t, f.Write(nil))
	assert.Equal(t, map[string]string{"a": "same"}, contents(t, f.Path))
}

func TestNothingOutsideTheFolderIsTouched(t *testing.T) {
	top := t.TempDir()
	f := Folder{Path: top + "/out", Kind: "test"}
	require.NoError(t, f.Write(tree("old", "sub/a")))
	require.NoError(t, os.Rename(f.Path+"/sub", top+"/kept"))
	require.NoError(t, os.Symlink("../kept", f.Path+"/sub"))
	require.NoError(t, f.Write(tree("new", "b")))
	assert.FileExists(t, top+"/kept/a")
	assert.ErrorContains(t, f.Write(tree("new", "../c")), "not the name of a file inside")
}

func TestTheUmaskHoldsUnlessItIsIgnored(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	for ignore, want := range map[bool]fs.FileMode{false: 0o600, true: 0o644} {
		f := Folder{Path: t.TempDir(), Kind: "test", IgnoreUmask: ignore}
		require.NoError(t, f.Write(tree("", "a")))
		info, err := os.Stat(f.Path + "/a")
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode())
	}
}

func TestARunThatStopsHalfwayCanBeRepeated(t *testing.T) {
	f := Folder{Path: t.TempDir(), Kind: "test"}
	require.NoError(t, f.Write(tree("old", "a", "b")))
	stage, path := t.TempDir(), f.Path+"/.slurmlab-test"
	written, err := readRecord(path)
	require.NoError(t, err)
	items, err := f.stage(stage, tree("halfway", "a", "b"))
	require.NoError(t, err)
	moves, err := allow(f.Path, items, written)
	require.NoError(t, err)
	require.NoError(t, os.Remove(items[1].Staged))
	require.Error(t, carryOut(f.Path, moves, written, func() error { return written.save(path, stage+"/record") }))
	require.Equal(t, map[string]string{"a": "halfway", "b": "old"}, contents(t, f.Path))

	require.NoError(t, f.Write(tree("new", "a", "b")))
	assert.Equal(t, map[string]string{"a": "new", "b": "new"}, contents(t, f.Path))
}

func TestOnlyTheStageOfADeadCopyIsCleared(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	dir := t.TempDir()
	write(t, dir+"/.slurmlab-cp-mine/a", "mine")
	live, err := BeginCopy(dir)
	require.NoError(t, err)
	defer live.End()
	dead, err := BeginCopy(dir)
	require.NoError(t, err)
	write(t, dead.Stage+"/0", "half")
	require.NoError(t, dead.note.Close())

	ClearKilledCopies()
	assert.NoDirExists(t, dead.Stage)
	assert.NoFileExists(t, dead.note.Path())
	assert.DirExists(t, live.Stage)
	assert.FileExists(t, dir+"/.slurmlab-cp-mine/a")
}

func TestXMLReplacesOnlyAnUnchangedReport(t *testing.T) {
	path := t.TempDir() + "/report.xml"
	write(t, path, "")
	require.NoError(t, WriteXML(path, []byte("<a>old</a>\n")))
	require.NoError(t, WriteXML(path, []byte("<a>new</a>\n")))
	require.NoError(t, WriteXML(os.DevNull, nil))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var value string
	require.NoError(t, xml.Unmarshal(text, &value))
	assert.Equal(t, "new", value)

	for _, mine := range []string{"notes", strings.Replace(string(text), "new", "odd", 1), string(text) + "\n"} {
		write(t, path, mine)
		require.ErrorContains(t, WriteXML(path, []byte("<a/>")), path+" is in the way")
		assert.Equal(t, map[string]string{"report.xml": mine}, contents(t, filepath.Dir(path)))
	}
}

func TestWritersOfOneFolderTakeTurns(t *testing.T) {
	folder := Folder{Path: t.TempDir(), Kind: "test"}
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() { assert.NoError(t, folder.Write(tree(strconv.Itoa(i), "a", "b"))) })
	}
	all.Wait()
	found := contents(t, folder.Path)
	assert.Equal(t, map[string]string{"a": found["a"], "b": found["a"]}, found)
}
