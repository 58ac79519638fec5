package tests

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// A shortTest stands for one test within a benchmark.
type shortTest struct {
	testing.TB
	cleanups []func()
}

func (t *shortTest) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

// BenchmarkBetweenTests times the wait from the end of one test of 3 s to the beginning of the next. Each runs a job.
func BenchmarkBetweenTests(b *testing.B) {
	ctx, cfg, f := b.Context(), lab.Config{Compact: true}, new(figures)
	_, err := lab.BuildImage(ctx, cfg)
	require.NoError(b, err)
	const tests = 4 // as in test_waits.py
	for b.Loop() {
		began := time.Now()
		c, err := lab.Start(ctx, cfg)
		require.NoError(b, err)
		_, err = c.Srun(ctx, "-N2", "true")
		require.NoError(b, err)
		f.addTime("a compact start", time.Since(began))
		require.NoError(b, c.Close())

		pytest := pytestCommand(b, ctx, "test_waits.py")
		out, err := pytest.CombinedOutput()
		require.NoError(b, err, "%s", out)
		waits, err := os.ReadFile(pytest.Dir + "/waits")
		require.NoError(b, err)
		for _, text := range strings.Fields(string(waits)) {
			seconds, err := strconv.ParseFloat(text, 64)
			require.NoError(b, err)
			f.add("pytest, ms", 1000*seconds)
		}

		var ended time.Time
		for i := range tests {
			t := &shortTest{TB: b}
			c, began := labtest.New(t, cfg), time.Now()
			if i > 0 {
				f.addTime("labtest", began.Sub(ended))
			}
			_, err := c.Srun(ctx, "true")
			require.NoError(b, err)
			time.Sleep(3*time.Second - time.Since(began))
			ended = time.Now()
			for _, cleanup := range slices.Backward(t.cleanups) {
				cleanup()
			}
		}
	}
	f.print(b)
	checkRecord(b, "The wait between tests of 3 s in pytest, against a compact start", f.ratio("pytest", "a compact start"))
	checkRecord(b, "The same in labtest", f.ratio("labtest", "a compact start"))
}
