package labtest

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
)

// afterFailure runs while the lab of a failed test still exists.
func afterFailure(t testing.TB, c *lab.Cluster) {
	t.Helper()
	// Keeping comes first, since it is quick and go test's deadline may be near.
	if keep := os.Getenv("SLURMLAB_KEEP"); keep != "" && keep != "0" && keep != "false" {
		if err := c.Keep(context.Background()); err != nil {
			t.Errorf("keep the lab: %v", err)
		} else {
			t.Logf("the lab is still running:\nenter it:  slurmlab shell --name %[1]s\nremove it: slurmlab down --name %[1]s", c.Name())
		}
	}
	folder, err := evidenceFolder(t.Name())
	if err == nil {
		err = c.SaveEvidence(context.Background(), folder)
	}
	if err != nil {
		_ = os.Remove(folder) // only if it is empty
		t.Logf("no evidence of the lab %s was saved: %v", c.Name(), err)
		return
	}
	t.Logf("the lab's logs and report.html are in %s", folder)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// evidenceFolder makes a new folder that is named after the test, and outlives it.
func evidenceFolder(test string) (string, error) {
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
