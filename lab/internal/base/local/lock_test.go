package local

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lockFiles(t *testing.T) []string {
	t.Helper()
	dir, err := Dir("locks")
	require.NoError(t, err)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestLockHasOneHolderAndLeavesNoFile(t *testing.T) {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 200 {
				unlock, err := Lock(t.Context(), "contended")
				if !assert.NoError(t, err) {
					return
				}
				assert.EqualValues(t, 1, holders.Add(1))
				runtime.Gosched()
				holders.Add(-1)
				unlock()
				RemoveFreeLocks()
			}
		})
	}
	all.Wait()

	unlock, err := Lock(t.Context(), "contended")
	require.NoError(t, err)
	unlock()
	assert.Empty(t, lockFiles(t))
}

func TestRemoveFreeLocksSparesHeldOnes(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("SLURMLAB_CACHE", cache)
	unlock, err := Lock(t.Context(), "held")
	require.NoError(t, err)
	defer unlock()
	require.NoError(t, os.WriteFile(filepath.Join(cache, "locks", "of-a-killed-process"), nil, 0o600))

	RemoveFreeLocks()
	assert.Equal(t, []string{"held"}, lockFiles(t))
}
