package compose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestFurtherSystemCallsGoInAFile(t *testing.T) {
	files, err := Project{Image: Image{Prebuilt: "mine"}, Containers: []platform.Container{
		{Hostname: "login"}, {Hostname: "node1", Privileges: platform.Privileges{SystemCalls: []string{"pivot_root"}}},
	}}.Files()
	require.NoError(t, err)
	login, node, _ := strings.Cut(string(files[composeFile].Content), "node1:")
	assert.NotContains(t, login, "seccomp")
	assert.Contains(t, node, "seccomp="+seccompFile)
	assert.Contains(t, string(files[seccompFile].Content), "pivot_root")
}
