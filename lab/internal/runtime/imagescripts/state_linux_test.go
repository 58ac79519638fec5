package imagescripts

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In the middle of a save, slurmctld has NAME.old and NAME.new, and no NAME.
func TestFirstSaveLeavesAloneAFileThatIsBeingSaved(t *testing.T) {
	firstSave := func(im image, stubs string) *exec.Cmd {
		im.put(t, map[string]string{"lib/blank-state/job_state": "", "lib/blank-state/node_state": "", "state/job_state.old": "", "state/job_state.new": ""})
		return exec.CommandContext(im.ctx, "bash", "-c", `. "$0/common.sh"; . "$0/state.sh"; STATE=$0/../state
			asked_to_save() { true; }; is_gone() { false; }; `+stubs+`
			first-save`, im.lib)
	}
	im := install(t)
	require.NoError(t, firstSave(im, "").Run())
	assert.FileExists(t, im.lib+"/../state/node_state")
	assert.NoFileExists(t, im.lib+"/../state/job_state", "slurmctld could not put its own in place")

	assert.NoError(t, firstSave(install(t), `cp() { command cp "$@"; mv "$STATE"/node_state{,.old}; }`).Run(), "a save that begins after the copy")
	assert.Error(t, firstSave(install(t), `cp() { false; }`).Run())
}
