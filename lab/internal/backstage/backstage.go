// Package backstage gives the tools the few parts of a cluster that package lab does not export.
package backstage

import (
	"context"
	"net/netip"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// Parts are those of one *lab.Cluster.
type Parts struct {
	Hosts  *hosts.Set
	Subnet netip.Prefix
	// Guard calls run, which runs a command of the user's, and makes the limits hold that the command may set or meet.
	Guard func(ctx context.Context, argv []string, run func()) error
}

// Of takes a *lab.Cluster. Package lab sets it.
var Of func(cluster any) Parts
