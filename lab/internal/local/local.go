// Package local holds what slurmlab keeps on the user's machine: a cache folder, locks, and the time scale.
package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns a folder inside slurmlab's cache, and makes it if it is missing.
func Dir(name string) (string, error) {
	root := os.Getenv("SLURMLAB_CACHE")
	if root == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder (set SLURMLAB_CACHE): %w", err)
		}
		root = filepath.Join(base, "slurmlab")
	}
	dir, err := filepath.Abs(filepath.Join(root, name))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("cache folder (set SLURMLAB_CACHE to another): %w", err)
	}
	return dir, nil
}

// Lock waits for a lock that all of this user's processes share. It also ends with the process.
func Lock(ctx context.Context, name string) (unlock func(), err error) {
	dir, err := Dir("locks")
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, name))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for the lock %s: %w", name, err)
	}
	return func() { _ = lock.Close() }, nil
}
