package engine

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStartBesideAnotherKeepsItsDockerContext(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	server := httptest.NewServer(&standIn{})
	defer server.Close()
	folder := filepath.Join(dockerFolder(), "contexts/meta", fmt.Sprintf("%x", sha256.Sum256([]byte("far"))))
	require.NoError(t, os.MkdirAll(folder, 0o700))
	meta := fmt.Sprintf(`{"Endpoints": {"docker": {"Host": "tcp://%s"}}}`, server.Listener.Addr())
	require.NoError(t, os.WriteFile(filepath.Join(folder, "meta.json"), []byte(meta), 0o600))
	t.Setenv("DOCKER_CONTEXT", "far")
	first, err := Connect(t.Context())
	require.NoError(t, err)

	done := make(chan error, 1)
	go func() {
		_, err := first.provider(t.Context())
		done <- err
	}()
	for len(done) == 0 {
		other, err := Connect(t.Context())
		require.NoError(t, err)
		require.Equal(t, first.endpoint, other.endpoint)
	}
	require.NoError(t, <-done)
	require.Empty(t, os.Getenv("DOCKER_HOST"))
}
