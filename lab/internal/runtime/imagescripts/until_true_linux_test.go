package imagescripts

import (
	"io/fs"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/images"
)

// withCommon runs a script that has the helpers of common.sh, and gives its output once nothing holds that open.
func withCommon(t *testing.T, script string) string {
	t.Helper()
	common, err := fs.ReadFile(images.FS, "rootfs/usr/lib/slurmlab/common.sh")
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-euc", string(common)+script)
	cmd.WaitDelay = time.Minute
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// A daemon is what its run script becomes, and one with SIGTERM blocked never stops.
func TestAWaitLeavesNoSignalBlocked(t *testing.T) {
	t.Parallel()
	// As on a busy machine, each timed read is over before it has begun.
	const script = `
		read() { if [[ $1 == -rt ]]; then builtin read "$@" -t 0.000001; else builtin read "$@"; fi; }
		turns=0
		enough() { ((++turns > 50)); }
		until_true enough
		exec grep SigBlk /proc/self/status`
	for range 10 {
		require.Regexp(t, `^SigBlk:\s+0+\n$`, withCommon(t, script))
	}
}

func TestAWaitStartsOneProcessAndLeavesNone(t *testing.T) {
	t.Parallel()
	require.Equal(t, "started\nchildren: \n", withCommon(t, `
		exec 9>&1
		read() { [[ $BASHPID == "${reader-$$}" ]] || { reader=$BASHPID && echo started >&9; }; builtin read "$@"; }
		turns=0
		enough() { ((++turns > 20)); }
		until_true enough
		exec sh -c 'read -r children </proc/$$/task/$$/children; echo "children: $children"'`))
}

func TestAWaitEndsWithItsScript(t *testing.T) {
	t.Parallel()
	require.Equal(t, "left\n", withCommon(t, `
		exec 9>&1
		trap '' PIPE
		turns=0
		leaves() { ((++turns > 2)) && echo left && exit; }
		until_true leaves`))
}
