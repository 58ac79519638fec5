package imagescripts

import (
	"io/fs"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/images"
)

// A daemon is what its run script becomes, and one with SIGTERM blocked never stops.
func TestAWaitLeavesNoSignalBlocked(t *testing.T) {
	t.Parallel()
	common, err := fs.ReadFile(images.FS, "rootfs/usr/lib/slurmlab/common.sh")
	require.NoError(t, err)
	// As on a busy machine, each timed read is over before it has begun.
	const script = `
		read() { builtin read "$@" -t 0.000001; }
		turns=0
		enough() { ((++turns > 50)); }
		until_true enough
		exec grep SigBlk /proc/self/status`
	for range 10 {
		out, err := exec.CommandContext(t.Context(), "bash", "-c", string(common)+script).CombinedOutput()
		require.NoError(t, err, string(out))
		require.Regexp(t, `^SigBlk:\s+0+\n$`, string(out))
	}
}
