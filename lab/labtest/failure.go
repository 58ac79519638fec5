package labtest

import (
	"context"
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// afterFailure runs while the lab of a failed test still exists.
func afterFailure(t testing.TB, c *lab.Cluster) {
	t.Helper()
	// Keeping comes first, since it is quick and go test's deadline may be near.
	if local.KeepFailedLabs() {
		if err := c.Keep(context.Background()); err != nil {
			t.Errorf("keep the lab: %v", err)
		} else {
			t.Logf("the lab is still running:\nenter it:  slurmlab shell --name %[1]s\nremove it: slurmlab down --name %[1]s", c.Name())
		}
	}
	folder, err := local.EvidenceFolder(t.Name())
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
