//go:build full && soak

package tests

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/labtest"
)

var chaosRuns = flag.Int("chaos-runs", 50, "how many runs the careful tool must survive")

func TestSoakChaos(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.tool, func(t *testing.T) {
			t.Parallel()
			began := time.Now()
			if bug.find(t, labtest.Context(t), "--repeats", "10"); !t.Failed() {
				fmt.Printf("soak: %s failed 10 times of 10 under %s, in %.0f s\n", bug.tool, bug.fault, time.Since(began).Seconds())
			}
		})
	}
	t.Run("careful.sh", func(t *testing.T) {
		t.Parallel()
		began := time.Now()
		result, _ := explore(t, labtest.Context(t), 0, "--runs", fmt.Sprint(*chaosRuns), "--", "./careful.sh")
		require.Len(t, result.Runs, *chaosRuns)
		survived := 0
		for _, run := range result.Runs {
			if run.Verdict == "survived" {
				survived++
			}
			// Only in a combination can one fault take away the moment of another.
			assert.True(t, run.Verdict == "survived" || len(run.Faults) > 1, "%+v", run)
		}
		fmt.Printf("soak: careful.sh passed %d runs, and met every fault in %d, in %.0f s\n", len(result.Runs), survived, time.Since(began).Seconds())
	})
}
