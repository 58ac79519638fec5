package imagescripts

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/images"
)

// An image is a copy of the scripts in which the lab's paths lead into a temporary folder.
type image struct {
	ctx         context.Context
	lib, volume string
}

func install(t *testing.T) image {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	top := t.TempDir()
	im := image{ctx: ctx, lib: top + "/lib", volume: top + "/volume"}
	for _, folder := range []string{im.lib, im.volume, top + "/run/slurmlab/commands"} {
		require.NoError(t, os.MkdirAll(folder, 0o755))
	}
	paths := strings.NewReplacer("/usr/lib/slurmlab", im.lib, "/var/lib/slurmlab", im.volume, "/run/slurmlab", top+"/run/slurmlab", "'/run'", "'"+top+"/run'",
		"/etc/slurmlab", top+"/etc/slurmlab", "/sys/fs/cgroup", top+"/cgroup", "/proc/uptime", top+"/uptime")
	// A child that another test forks would hold a script open for writing, and the script could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for _, name := range []string{"session", "enter", "signal", "take-plan", "Command.pm", "common.sh",
		"pack", "Host.pm", "Kernel.pm", "daemon", "sync", "install.sh", "packed.sh", "boot", "syslog.sh", "call", "copies.sh", "database.sh", "state.sh"} {
		text, err := fs.ReadFile(images.FS, "rootfs/usr/lib/slurmlab/"+name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(im.lib, name), []byte(paths.Replace(string(text))), 0o755))
	}
	return im
}

func (im image) command(script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(im.ctx, filepath.Join(im.lib, script), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as under the engine's exec
	return cmd
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond, what)
}

func isGone(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}
