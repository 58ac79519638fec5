package compose

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestEveryFieldOfAContainerIsAccountedFor(t *testing.T) {
	var fields []string
	for _, kind := range []reflect.Type{reflect.TypeFor[platform.Container](), reflect.TypeFor[platform.Privileges](), reflect.TypeFor[platform.Mount]()} {
		for field := range kind.Fields() {
			fields = append(fields, field.Name)
		}
	}
	assert.ElementsMatch(t, []string{
		"Name", "Hostname", "Image", "Command", "Labels", "Network", "Address", "Mounts", "Tmpfs", "OpenFiles", "Ports", "Privileges",
		"Caller", // Only with HostFolders, which Compose refuses.
		"Input",  // Compose mounts the plan.
		"Capabilities", "SecurityOptions", "DeviceRules", "SystemCalls",
		"Volume", "HostFolder", "ReadOnly", "Target", "Labels",
	}, fields, "write a new field into the Compose file, or refuse the labs that use it; then list it here")
}

func TestDollarsStayTextAndPortsStayOnLoopback(t *testing.T) {
	text, err := Project{Image: Image{Prebuilt: "mine"}, Containers: []platform.Container{
		{Hostname: "a", Ports: []platform.Port{{Inside: 6820}}, Mounts: []platform.Mount{{Volume: "v", Target: "/data/$HOME"}}},
	}}.file()
	require.NoError(t, err)
	assert.Contains(t, string(text), "/data/$$HOME")
	assert.Contains(t, string(text), "127.0.0.1::6820")
}

func TestWriteReplacesOnlyItsOwnFiles(t *testing.T) {
	project := func(file string) Project {
		return Project{Image: Image{Prebuilt: "mine", LocalArgs: map[string]string{"MIRROR": file}}, Plan: filetree.Tree{file: {}}}
	}
	dir := t.TempDir()
	require.NoError(t, project("old").Write(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plan/notes"), nil, 0o600))
	require.NoError(t, project("new").Write(dir))
	assert.NoFileExists(t, filepath.Join(dir, "plan/old"))
	assert.FileExists(t, filepath.Join(dir, "plan/new"))
	assert.FileExists(t, filepath.Join(dir, "plan/notes"))

	for _, name := range []string{composeFile, settingsFile, planFolder} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte("the user's"), 0o600))
		require.ErrorContains(t, project("new").Write(filepath.Dir(path)), path+" is in the way")
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "the user's", string(kept))
		left, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, left, 1)
	}
}
