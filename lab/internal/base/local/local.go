// Package local holds what slurmlab keeps on the user's machine: a cache folder, locks, and the time scale.
package local

import (
	"fmt"
	"os"
	"path/filepath"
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
