package spare

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Key is the same for Configs that give the same lab. It is empty if that lab must be made when its test begins.
func Key(cfg lab.Config) string {
	if !canBeEarly(cfg) {
		return ""
	}
	text, _ := json.Marshal(cfg)
	return os.Getenv("SLURMLAB_SLURM") + string(text)
}

// mostNodes keeps a lab that may never be used small.
const mostNodes = 8

func canBeEarly(cfg lab.Config) bool {
	// What these name may change before the test.
	if cfg.Image != "" || cfg.Debs != "" || cfg.Database != "" || cfg.Progress != nil {
		return false
	}
	// A reservation's "now" is the lab's start.
	if len(cfg.Reservations) > 0 {
		return false
	}
	nodes := 0
	for _, group := range cfg.Nodes {
		// A hook would run in the middle of another test.
		if len(group.PreStart)+len(group.PostStart) > 0 {
			return false
		}
		named, _ := slurm.ExpandHostList(group.Names)
		nodes += max(1, group.Count, len(named))
	}
	return nodes <= mostNodes
}

// copyOf shares nothing with cfg, which its test may go on to change.
func copyOf(cfg lab.Config) (own lab.Config) {
	text, _ := json.Marshal(cfg)
	_ = json.Unmarshal(text, &own)
	return own
}

// ResetCanUndo reports whether a lab is sure to hold nothing that Reset would leave for the next test.
// The lab's users, and the daemons that do not run as root, can write only to folders that Reset puts back.
// So the question is whether root, or another of the system's users, may have written elsewhere.
func ResetCanUndo(c *lab.Cluster) bool {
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
