package sshconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPathsStayText(t *testing.T) {
	text := Lab{Folder: `/a b/100%"`, User: "alice", Proxy: []string{"/my bin/%h", "x"}, Nodes: []string{"n1", "n2"}}.String()
	assert.Contains(t, text, "Host login\n  ProxyCommand '/my bin/%%h' x\n")
	assert.Contains(t, text, `IdentityFile "/a b/100%%\"/id_ed25519"`)
	assert.Contains(t, text, "Host n1 n2\n  ProxyJump login\n")
}

func TestKeysArePrivateAndGoWithTheirLab(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	one, err := SaveKeys("one", []byte("key"), "host")
	require.NoError(t, err)
	other, err := SaveKeys("other", []byte("key"), "host")
	require.NoError(t, err)
	key, err := os.Stat(filepath.Join(one, keyFile))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), key.Mode())

	RemoveKeys("one")
	assert.NoDirExists(t, one)
	assert.DirExists(t, other)
}
