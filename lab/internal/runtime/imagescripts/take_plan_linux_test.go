package imagescripts

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// planOf has these files under plan/, each with the same content.
func planOf(t *testing.T, content string, names ...string) (archive []byte, files map[string]string) {
	tree, files := filetree.Tree{}, map[string]string{}
	for _, name := range names {
		tree.Text("plan/"+name, content)
		files["plan/"+name] = content
	}
	archive, err := tree.Tar()
	require.NoError(t, err)
	return archive, files
}

func (im image) takePlan(t *testing.T, archive []byte) {
	t.Helper()
	cmd := im.command("take-plan", "plan")
	cmd.Stdin = bytes.NewReader(archive)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// stored gives every file of the volume, and every empty folder.
func (im image) stored(t *testing.T) map[string]string {
	t.Helper()
	files, volume := map[string]string{}, os.DirFS(im.volume)
	require.NoError(t, fs.WalkDir(volume, ".", func(name string, _ fs.DirEntry, err error) error {
		if entries, _ := fs.ReadDir(volume, name); len(entries) == 0 {
			content, _ := fs.ReadFile(volume, name)
			files[name] = string(content)
		}
		return err
	}))
	return files
}

func TestTakePlanLeavesJustTheNewFiles(t *testing.T) {
	im := install(t)
	for _, names := range [][]string{
		{"lab.json", "a/b/c", "d", " odd\n* ", "-n"},
		{"lab.json", "a", "d/e/f", " odd\n* "},
		{"lab.json", "a/b", "d/e"},
		{"other"},
	} {
		archive, want := planOf(t, names[len(names)-1], names...)
		im.takePlan(t, archive)
		require.Equal(t, want, im.stored(t))
	}
}

func TestTakePlanReplacesLabJSONLast(t *testing.T) {
	im := install(t)
	names := []string{"lab.json", "root/lab.json", "a", "z", "m/n", "settings"}
	archive, _ := planOf(t, "old", append(names, "gone")...)
	im.takePlan(t, archive)

	watch, err := syscall.InotifyInit1(syscall.IN_CLOEXEC)
	require.NoError(t, err)
	defer func() { assert.NoError(t, syscall.Close(watch)) }()
	for _, folder := range []string{"root", "m"} {
		_, err = syscall.InotifyAddWatch(watch, im.volume+"/plan/"+folder, syscall.IN_MOVED_TO)
		require.NoError(t, err)
	}
	top, err := syscall.InotifyAddWatch(watch, im.volume+"/plan", syscall.IN_MOVED_TO|syscall.IN_DELETE)
	require.NoError(t, err)
	archive, _ = planOf(t, "new", names...)
	im.takePlan(t, archive)

	const eventSize = 2 * syscall.SizeofInotifyEvent // with a name of under 16 bytes
	events := make([]byte, 100*eventSize)
	n, err := syscall.Read(watch, events)
	require.NoError(t, err)
	require.Equal(t, (len(names)+1)*eventSize, n)
	last := events[n-eventSize : n]
	assert.EqualValues(t, top, last[0]|last[3]) // in either byte order
	assert.Equal(t, "lab.json", strings.TrimRight(string(last[syscall.SizeofInotifyEvent:]), "\x00"))
}

func TestTakePlanClearsUpAfterAnInterruptedOne(t *testing.T) {
	im := install(t)
	archive, want := planOf(t, strings.Repeat("x", 2000), "lab.json")
	incoming := func() int {
		found, _ := filepath.Glob(im.volume + "/incoming*")
		return len(found)
	}
	begin := func() (*exec.Cmd, io.WriteCloser) {
		cmd := im.command("take-plan", "plan")
		input, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		eventually(t, "its folder", func() bool { return incoming() == 1 })
		return cmd, input
	}

	slow, input := begin()
	im.takePlan(t, archive)
	_, err := input.Write(archive)
	require.NoError(t, err)
	require.NoError(t, input.Close())
	require.Zero(t, exitCode(slow), "one that is under way is left alone")

	cut, input := begin()
	_, err = input.Write(archive[:1024])
	require.NoError(t, err)
	require.NoError(t, input.Close())
	assert.NotZero(t, exitCode(cut))
	require.Equal(t, want, im.stored(t), "after half an archive")

	killed, _ := begin()
	require.NoError(t, syscall.Kill(-killed.Process.Pid, syscall.SIGKILL))
	require.NotZero(t, exitCode(killed))
	// Its children may take a moment longer to die.
	require.NoError(t, exec.CommandContext(im.ctx, "flock", im.volume, "true").Run())
	im.takePlan(t, archive)
	assert.Equal(t, want, im.stored(t), "after a kill")
}
