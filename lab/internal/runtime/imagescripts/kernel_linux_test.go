package imagescripts

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The calls need privileges, so each is printed in place of being made.
func TestKernelCallsHaveTheKernelsOwnNumbers(t *testing.T) {
	im := install(t)
	im.put(t, map[string]string{"lib/syscalls.pl": "+{}"})
	for perl, want := range map[string][]any{
		"Kernel::unshare('pid')":                                       {"unshare", unix.CLONE_NEWPID},
		"Kernel::unshare(qw(cgroup mnt uts ipc))":                      {"unshare", unix.CLONE_NEWCGROUP | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC},
		"Kernel::mount('none', '/', undef, 'recursive private')":       {"mount", "none", "/", 0, unix.MS_REC | unix.MS_PRIVATE, 0},
		"Kernel::mount('a', 'b', 'tmpfs', 'nosuid nodev noexec', 'x')": {"mount", "a", "b", "tmpfs", unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC, "x"},
		"Kernel::detach('a')":                                          {"umount2", "a", unix.MNT_DETACH},
		"Kernel::mknod('a', 1, 2)":                                     {"mknodat", unix.AT_FDCWD, "a", 1, 2},
		"Kernel::sethostname('node1')":                                 {"sethostname", "node1", 5},
		"Host::attach_read_only('a', 'b')": {
			"mount", "a", "b", 0, unix.MS_BIND | unix.MS_REC, "0\nmount", "none", "b", 0, unix.MS_REMOUNT | unix.MS_BIND | unix.MS_RDONLY, 0,
		},
	} {
		out, err := exec.CommandContext(im.ctx, "perl", "-e", `require shift; *Kernel::call = sub { print "@_\n" }; `+perl, im.lib+"/Host.pm").CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, fmt.Sprintln(want...), string(out), perl)
	}
}
