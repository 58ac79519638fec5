package imagescripts

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/images"
)

func TestWipingGoesAroundMounts(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	mounts := []string{"tmp", "tmp/a b/[c]*", "tmp/1\\2\n3", "home/u/.hidden/m", "run/lock/m"}
	kept := []string{"tmp/a b/[c]*/f", "tmp/a b/[c]*/d/f", "tmp/1\\2\n3/f", "home/u/.hidden/m/f", "run/lock/m/f", "elsewhere/f"}
	doomed := []string{"tmp/f", "tmp/a b/c/f", "tmp/a b/[c]*2/f", "tmp/a/f", "home/u/.hidden/.f", "home/v/f", "run/lock/f", "run/f", "plain/d/f"}
	for _, name := range append(doomed, kept...) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(top, name), nil, 0o644))
	}
	for link, target := range map[string]string{"tmp/link": "../elsewhere", "link": "elsewhere", "here": "."} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, link)))
	}
	var table strings.Builder
	escape := strings.NewReplacer(" ", `\040`, "\n", `\012`, `\`, `\134`)
	for _, name := range mounts {
		table.WriteString("9 1 8:1 /source " + escape.Replace(top+"/"+name) + " rw - ext4 /dev/sda1 rw\n")
	}
	require.NoError(t, os.WriteFile(top+"/mountinfo", []byte(table.String()), 0o644))
	script, err := fs.ReadFile(images.FS, "rootfs/usr/lib/slurmlab/wipe.sh")
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "bash")
	cmd.Dir = top
	cmd.Stdin = strings.NewReader(strings.Replace(string(script), "/proc/self", top, 1) + `
		wipe_contents "$PWD"/{tmp,here/home,plain,link,missing}; wipe "$(pwd -P)"/run/*`)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, name := range kept {
		assert.FileExists(t, filepath.Join(top, name))
	}
	for _, name := range append(doomed, "tmp/link") {
		assert.NoFileExists(t, filepath.Join(top, name))
	}
	assert.NoDirExists(t, top+"/home/v")
	assert.DirExists(t, top+"/plain")
}
