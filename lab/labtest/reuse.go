package labtest

import (
	"context"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// resetCanUndo reports whether a lab is sure to hold nothing that Reset would leave for the next test.
// The lab's users, and the daemons that do not run as root, can write only to folders that Reset puts back.
// So the question is whether root, or another of the system's users, may have written elsewhere.
func resetCanUndo(c *lab.Cluster) bool {
	if len(c.Config().HostFolders) > 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(10*time.Second))
	defer cancel()
	// sudo logs to this file, and so does the lab when it is given a command or a script to run as such a user. Reset keeps it.
	if _, err := c.Login().Run(ctx, "test", "!", "-e", "/var/lib/slurmlab/root.log"); err != nil {
		return false
	}
	// A lab that the test chose to keep is no longer ours.
	all, _ := lab.List(ctx)
	return slices.ContainsFunc(all, func(each lab.Summary) bool { return each.Name == c.Name() && each.Owned })
}
