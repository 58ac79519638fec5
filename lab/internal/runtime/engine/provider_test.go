package engine

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRyukIsTurnedOffOnlyWhenUnchosenAndAbsent(t *testing.T) {
	for name, test := range map[string]struct {
		variable, properties string
		hasImage, turnedOff  bool
	}{
		"no choice, no image":     {turnedOff: true},
		"other properties only":   {properties: "ryuk.verbose=true\n# ryuk.disabled=false\n", turnedOff: true},
		"no choice, image":        {hasImage: true},
		"on by the variable":      {variable: "false"},
		"off by the variable":     {variable: "true"},
		"on by a properties file": {properties: "ryuk.disabled = false\n"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/images/") && (!test.hasImage || !strings.Contains(r.URL.Path, "testcontainers/ryuk")) {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.WriteString(w, "{}")
			}))
			defer server.Close()
			api, err := client.New(client.WithHost("tcp://" + server.Listener.Addr().String()))
			require.NoError(t, err)
			defer func() { _ = api.Close() }()
			home := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(home, ".testcontainers.properties"), []byte(test.properties), 0o600))
			t.Setenv("HOME", home)
			t.Setenv(ryukSwitch, test.variable)

			assert.Equal(t, test.turnedOff, (&Engine{api: api}).ryukWouldBePulled(t.Context()))
		})
	}
}
