//go:build compat

package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestTheGoAPIIsKept reads what scripts/test-compat.sh got from apidiff, as "lab.(*Cluster).Reset: removed".
func TestTheGoAPIIsKept(t *testing.T) {
	report, err := os.ReadFile(filepath.Join(*releaseFolder, "bin/api-breaks"))
	require.NoError(t, err)
	var names []string
	for line := range strings.Lines(string(report)) {
		t.Log(strings.TrimSpace(line))
		name, _, _ := strings.Cut(line, ": ")
		name, _, _ = strings.Cut(name, ", method set of")
		names = append(names, strings.NewReplacer("(", "", "*", "", ")", "").Replace(name))
	}
	assertAllowed(t, names...)
}
