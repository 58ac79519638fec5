// Package homepath reads the ~ of a path that no shell has seen.
package homepath

import (
	"fmt"
	"os"
	"strings"
)

// Is reports whether a path is ~ or starts with ~/.
func Is(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// Expand puts the caller's home folder in place of such a ~.
func Expand(path string) (string, error) {
	if !Is(path) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find %s: %w", path, err)
	}
	return home + path[1:], nil
}

// ExpandAll is Expand for each path.
func ExpandAll(paths []string) (expanded []string, err error) {
	for _, path := range paths {
		if path, err = Expand(path); err != nil {
			return nil, err
		}
		expanded = append(expanded, path)
	}
	return expanded, nil
}
