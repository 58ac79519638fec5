package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuildsGetTheProxiesOfTheirEngine(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("DOCKER_CONFIG", folder)
	assert.Empty(t, proxyArgs("unix:///a"))

	const config = `{"proxies": {"default": {"httpProxy": "http://127.0.0.1:1"}, "unix:///b": {"noProxy": "*"}}}`
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600))
	assert.Equal(t, map[string]*string{"http_proxy": new("http://127.0.0.1:1"), "HTTP_PROXY": new("http://127.0.0.1:1")}, proxyArgs("unix:///a"))
	assert.Equal(t, map[string]*string{"no_proxy": new("*"), "NO_PROXY": new("*")}, proxyArgs("unix:///b"))
}
