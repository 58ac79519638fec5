package spare

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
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

// hasTodaysFolders is false if a test has replaced a folder of this machine. The lab keeps the old one, even through a reset.
func hasTodaysFolders(ctx context.Context, c *lab.Cluster) bool {
	return backstage.Of(c).Hosts.CheckFolders(ctx) == nil
}

// isStillReady asks side by side, since a test is waiting.
func isStillReady(ctx context.Context, c *lab.Cluster) bool {
	sameFolders := make(chan bool, 1)
	go func() { sameFolders <- hasTodaysFolders(ctx, c) }()
	return c.Health(ctx) == nil && <-sameFolders
}

// resetCanUndo reports whether a lab is sure to hold nothing that Reset would leave for the next test.
// The lab's users, and the daemons that do not run as root, can write only to folders that Reset puts back.
// So the question is whether root, or another of the system's users, may have written elsewhere.
func resetCanUndo(ctx context.Context, c *lab.Cluster) bool {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	// A lab that the test chose to keep is no longer ours.
	hosts := backstage.Of(c).Hosts
	if !janitor.Claimed(hosts.Connection(), plan.Selector(hosts.Plan().ID)) {
		return false
	}
	// sudo logs to this file, and so does the lab when it is given a command or a script to run as such a user. Reset keeps it.
	_, err := c.Login().Run(ctx, "test", "!", "-e", "/var/lib/slurmlab/root.log")
	return err == nil && hasTodaysFolders(ctx, c)
}
