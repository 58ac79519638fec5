package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestTheSeccompProfileIsDockersWithOneMoreRule(t *testing.T) {
	options := func(on platform.Engine, calls ...string) []string {
		all, err := securityOptions(platform.Privileges{SecurityOptions: []string{"apparmor=unconfined"}, SystemCalls: calls}, on)
		require.NoError(t, err)
		require.Equal(t, "apparmor=unconfined", all[0])
		return all[1:]
	}
	assert.Empty(t, options(platform.Engine{}))
	assert.Empty(t, options(platform.Engine{Podman: true}, "pivot_root"))

	text, isProfile := strings.CutPrefix(options(platform.Engine{}, "pivot_root")[0], "seccomp=")
	require.True(t, isProfile)
	dockers, err := json.Marshal(seccomp.DefaultProfile())
	require.NoError(t, err)
	assert.JSONEq(t, string(dockers), strings.Replace(text, `,{"names":["pivot_root"],"action":"SCMP_ACT_ALLOW"}`, "", 1))
	assert.NotEqual(t, string(dockers), text)
}
