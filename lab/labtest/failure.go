package labtest

import (
	"context"
	"os"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
)

// afterFailure runs while the lab of a failed test still exists.
func afterFailure(t testing.TB, c *lab.Cluster) {
	if os.Getenv("SLURMLAB_KEEP") == "" {
		return
	}
	if err := c.Keep(context.Background()); err != nil {
		t.Errorf("keep the lab: %v", err)
		return
	}
	t.Logf("the lab is still running; enter it with `slurmlab shell --name %[1]s`, and remove it with `slurmlab down --name %[1]s`", c.Name())
}
