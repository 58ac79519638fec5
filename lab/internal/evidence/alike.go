package evidence

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// folded keeps the first of many items that are alike, with the host list of them all for its name.
func folded[T any](items []T, name func(*T) *string, key func(T) string) []T {
	var kept []T
	for _, alike := range fold.Many(items, key) {
		first := alike[0]
		*name(&first) = slurm.CompressHostList(fold.Names(alike, func(item T) string { return *name(&item) }))
		kept = append(kept, first)
	}
	return kept
}

func (e *bundle) foldedHosts() []observed.Host {
	return folded(e.containers, func(h *observed.Host) *string { return &h.Name },
		func(h observed.Host) string { return string(h.Role) + " " + h.Condition() })
}

// foldedDeaths shows one log for those that ended in the same way, and says whose it is.
func (e *bundle) foldedDeaths() []volume.Death {
	deaths := slices.Clone(e.deaths)
	for i, death := range deaths {
		if len(deaths) > fold.Few && death.Log != "" {
			deaths[i].Log = "From the log of " + death.Host + ":\n" + death.Log
		}
	}
	return folded(deaths, func(d *volume.Death) *string { return &d.Host }, func(d volume.Death) string { return d.Daemon + " " + d.How })
}

// foldedTroubles are the nodes for whose state Slurm has a reason.
func (e *bundle) foldedTroubles() []slurm.Node {
	troubled := slices.DeleteFunc(slices.Clone(e.nodes), func(n slurm.Node) bool { return n.Reason == "" })
	return folded(troubled, func(n *slurm.Node) *string { return &n.Name },
		func(n slurm.Node) string { return strings.Join(n.States, "+") + " " + n.Reason })
}
