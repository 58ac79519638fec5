package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
)

// Lock waits for a lock that all of this user's processes share. It also ends with the process.
// Its holder is changing something, so the command line does not exit on a signal before unlock.
func Lock(ctx context.Context, name string) (unlock func(), err error) {
	dir, err := Dir("locks")
	if err != nil {
		return nil, err
	}
	for {
		lock := flock.New(filepath.Join(dir, name))
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, fmt.Errorf("wait for the lock %s: %w", name, err)
		}
		if isCurrent(lock) {
			done := shutdown.Hold()
			return sync.OnceFunc(func() {
				release(lock)
				done()
			}), nil
		}
		_ = lock.Close()
	}
}

// isCurrent is false for a lock on a file that its last holder removed after this one had opened it.
func isCurrent(lock *flock.Flock) bool {
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// release removes the file while it is still held, so that files do not pile up.
func release(lock *flock.Flock) {
	if isCurrent(lock) {
		_ = os.Remove(lock.Path())
	}
	_ = lock.Close()
}

// RemoveFreeLocks removes the files of locks whose holders were killed.
func RemoveFreeLocks() {
	dir, _ := Dir("locks")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		lock := flock.New(filepath.Join(dir, entry.Name()))
		if free, _ := lock.TryLock(); free {
			release(lock)
		}
	}
}
