package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/evidence"
)

func TestAModulesReportSaysWhatFailed(t *testing.T) {
	result := Result{Module: "test_1_1", Tests: []Test{
		{Name: "test_passes", Outcome: Passed},
		{Name: "test_fails", Outcome: Failed, Message: "assert 1 == 2", Detail: "def test_fails():\n>   assert count() == 2\nE   SLURM_JWT=planted"},
	}}
	folder := t.TempDir()
	require.NoError(t, evidence.SaveLogs(folder, result.Module, "Slurm", map[string][]byte{"pytest.log": []byte("sent planted")}, result.failures()...))
	page, err := os.ReadFile(filepath.Join(folder, "report.html"))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)<h1>test_1_1 test_fails failed.*"check">assert count\(\) == 2<.*assert 1 == 2.*SLURM_JWT=\[redacted\].*pytest.log`, string(page))
	log, err := os.ReadFile(filepath.Join(folder, "pytest.log"))
	require.NoError(t, err)
	assert.Equal(t, "sent [redacted]", string(log))
}
