package supervise

import (
	"context"
	"fmt"
	"os"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

// Keep leaves a failed lab running if SLURMLAB_KEEP asks for that. note says how to enter and remove it, or why it was not kept.
func Keep(ctx context.Context, c *lab.Cluster, shellOptions ...string) (note string, kept bool) {
	if !local.KeepFailedLabs() {
		return "", false
	}
	if err := c.Keep(ctx); err != nil {
		return fmt.Sprintf("the lab could not be kept: %v\n", err), false
	}
	return fmt.Sprintf("the lab is still running:\nenter it:  slurmlab shell %s\nremove it: slurmlab down --name %s\n",
		shell.Join(append([]string{"--name", c.Name()}, shellOptions...)...), c.Name()), true
}

// Save has write fill a new folder that is named after the test, and says where that is.
func Save(test string, write func(folder string) error) (note string) {
	folder, err := local.EvidenceFolder(test)
	if err == nil {
		err = write(folder)
	}
	if err != nil {
		_ = os.Remove(folder) // only if it is empty
		return fmt.Sprintf("no evidence was saved: %v\n", err)
	}
	return fmt.Sprintf("the lab's logs and report.html are in %s\n", folder)
}
