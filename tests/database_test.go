//go:build full

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestADatabaseThatCannotBeLoadedFailsTheStart(t *testing.T) {
	t.Parallel()
	afterImage(t)
	recorded, err := os.ReadFile("../lab/internal/sqldump/testdata/24.11.sql")
	require.NoError(t, err)
	lastLine := strconv.Itoa(strings.Count(string(recorded), "\n") + 1)
	for cause, text := range map[string]string{
		"at line " + lastLine: string(recorded) + "system touch /shared/ran;\n",
		"from a newer Slurm":  regexp.MustCompile("(`convert_version_table` VALUES\\s*\\(\\d+),\\d+").ReplaceAllString(string(recorded), "$1,999"),
	} {
		path := filepath.Join(t.TempDir(), "site.sql")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := lab.Start(limited(t), lab.Config{Compact: true, Database: path, Nodes: []lab.NodeGroup{{Count: 1}}})
		assert.ErrorContains(t, err, cause)
	}
}
