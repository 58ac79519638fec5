package tests

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// BenchmarkNodeFaults gives the times in docs/contributing/slurm.md: from each fault until Slurm has the node DOWN,
// and from its undoing until the node is IDLE. Each fault has its own lab, since a paused node slows the pings of all.
func BenchmarkNodeFaults(b *testing.B) {
	type action = func(*lab.Container, context.Context) error
	faults := []struct {
		name     string
		do, undo action
	}{
		{"kill", (*lab.Container).Kill, (*lab.Container).Start},
		{"pause", (*lab.Container).Pause, (*lab.Container).Resume},
		{"isolate", (*lab.Container).Isolate, (*lab.Container).Rejoin},
	}
	labs := make([]*lab.Cluster, len(faults))
	for i := range labs {
		labs[i] = labtest.New(b, smallestLab)
	}
	ctx := labtest.Context(b)
	totals := map[lab.NodeState][]time.Duration{lab.NodeDown: make([]time.Duration, len(faults)), lab.NodeIdle: make([]time.Duration, len(faults))}
	for b.Loop() {
		for _, state := range []lab.NodeState{lab.NodeDown, lab.NodeIdle} {
			var all errgroup.Group
			for i, fault := range faults {
				act, c := fault.do, labs[i]
				node := c.Container("node1")
				if state == lab.NodeIdle {
					act = fault.undo
				}
				all.Go(func() error {
					began := time.Now()
					defer func() { totals[state][i] += time.Since(began) }()
					if err := act(node, ctx); err != nil {
						return err
					}
					return c.WaitNode(ctx, node.Name(), state)
				})
			}
			require.NoError(b, all.Wait())
		}
	}
	for state, times := range totals {
		for i, total := range times {
			b.ReportMetric(total.Seconds()/float64(b.N), fmt.Sprintf("s-%s-%s", faults[i].name, state))
		}
	}
}
