package slurm

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSLUIDsWhereSqueueHasNone(t *testing.T) {
	shown, err := os.ReadFile("testdata/25.11-job-details.txt")
	require.NoError(t, err)
	slurm := recording{"scontrol --all --details show job": {Lines: []string{string(shown)}}}
	sluids, err := NewClient(slurm.replay).readSLUIDs(t.Context(), V2511)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"1": "s0N5MB8G5B5K00", "3": "s0N5MB8G5FBP00"}, sluids)
}
