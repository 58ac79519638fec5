package labtest

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// resetCanUndo reports whether a lab is sure to hold nothing that Reset would leave for the next test.
// Ordinary users can write only to folders that Reset empties, so the question is whether root may have written elsewhere.
func resetCanUndo(c *lab.Cluster) bool {
	if cfg := c.Config(); len(cfg.HostFolders) > 0 || runsScriptsAsRoot(cfg) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(10*time.Second))
	defer cancel()
	// sudo logs to this file, and so does the lab when it is asked to run a command as root.
	if _, err := c.Login().Run(ctx, "test", "!", "-e", "/var/lib/slurmlab/data/root.log"); err != nil {
		return false
	}
	// A lab that the test chose to keep is no longer ours.
	all, _ := lab.List(ctx)
	return slices.ContainsFunc(all, func(each lab.Summary) bool { return each.Name == c.Name() && each.Owned })
}

var rootScriptKey = regexp.MustCompile(`(?i)^(prolog|epilog|healthcheckprogram|rebootprogram|unkillablestepprogram|plugstackconfig|include)\+?$`)

func runsScriptsAsRoot(cfg lab.Config) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(cfg.Conf.Slurm)), rootScriptKey.MatchString) ||
		len(cfg.Files["plugstack.conf"].Content)+len(cfg.Files["/etc/slurm/plugstack.conf"].Content) > 0 ||
		slices.ContainsFunc(cfg.Nodes, func(group lab.NodeGroup) bool { return len(group.PreStart)+len(group.PostStart) > 0 })
}
