package local

import (
	"os"
	"path/filepath"
	"regexp"
)

// KeepFailedLabs is SLURMLAB_KEEP: whether the lab of a failed test is left running.
func KeepFailedLabs() bool {
	keep := os.Getenv("SLURMLAB_KEEP")
	return keep != "" && keep != "0" && keep != "false"
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// EvidenceFolder makes a new folder that is named after the test, and outlives it.
func EvidenceFolder(test string) (string, error) {
	name := unsafeInName.ReplaceAllString(test, "_")
	name = name[:min(len(name), 100)] + "-"
	parent := os.Getenv("SLURMLAB_EVIDENCE")
	if parent == "" {
		return os.MkdirTemp("", "slurmlab-"+name)
	}
	parent, err := filepath.Abs(parent)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, name)
}
