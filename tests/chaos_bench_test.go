package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkChaos measures a run with one fault against the clean run of a workflow of 5 s. Both include the lab's start.
// Each kind is at the first point that the search gives it.
func BenchmarkChaos(b *testing.B) {
	f := new(figures)
	var kinds []string
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), slurmlabBinary(b), "chaos", "--json", "--no-venv", "--parallel", "1", "--runs", "11", "--out", b.TempDir(), "--", "./careful.sh")
		cmd.Dir, cmd.Env, cmd.Stderr = "../examples/chaos", append(os.Environ(), "WORK_SECONDS=4"), os.Stderr
		out, err := cmd.Output()
		require.NoError(b, err)
		type run struct {
			Faults  []string
			Seconds float64
		}
		var result struct {
			Clean run
			Runs  []run
		}
		require.NoError(b, json.Unmarshal(out, &result))
		kinds = nil
		for _, each := range append(result.Runs, result.Clean) {
			kind := "no fault"
			if len(each.Faults) > 0 {
				kind, _, _ = strings.Cut(each.Faults[0], " ")
				kinds = append(kinds, kind)
			}
			f.addTime(kind, time.Duration(each.Seconds*float64(time.Second)))
		}
	}
	f.print(b)
	var ratios []float64
	for _, kind := range kinds {
		ratios = append(ratios, f.ratio(kind, "no fault"))
	}
	slices.Sort(ratios)
	require.Len(b, kinds, 11)
	checkRecord(b, "A workflow of 5 s under the median kind of fault, against none", ratios[len(ratios)/2])
}
