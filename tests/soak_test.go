//go:build soak

package tests

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

var (
	soakStarts = flag.Int("starts", 100, "how many labs TestSoakStarts starts")
	soakKills  = flag.Int("kills", 20, "how many processes TestSoakKills kills")
	soakSeed   = flag.Uint64("seed", 0, "the seed of the moments of the kills; 0 chooses one")
)

func TestSoakStarts(t *testing.T) {
	afterImage(t)
	before := partsLabelled(t, "slurmlab.lab")
	loadCPUs(t, runtime.NumCPU())
	began := time.Now()
	names, failures := coldStarts(labtest.Context(t), *soakStarts, lab.Config{}, func(ctx context.Context, c *lab.Cluster) error {
		ctx, cancel := context.WithTimeout(ctx, stretched(2*time.Minute))
		defer cancel()
		job, err := c.Submit(ctx, "srun hostname", "--nodes=2")
		if err != nil {
			return err
		}
		record, err := job.WaitRecord(ctx)
		if err == nil && (record.State != lab.Completed || len(record.Nodes) != 2) {
			err = fmt.Errorf("the job ended %s on %v", record.State, record.Nodes)
		}
		return err
	})
	took := time.Since(began)

	var leftovers []string
	for _, name := range names {
		leftovers = append(leftovers, partsLabelled(t, "slurmlab.lab="+name)...)
	}
	// A start that failed gave no name, so every new part is suspect. On a shared engine some are other people's.
	if len(names) < *soakStarts {
		leftovers = slices.DeleteFunc(partsLabelled(t, "slurmlab.lab"), func(part string) bool { return slices.Contains(before, part) })
	}
	fmt.Printf("soak: %d starts, 4 at a time, beside %d busy threads, in %.0f s: %d failures, %d leftovers\n",
		*soakStarts, runtime.NumCPU(), took.Seconds(), len(failures), len(leftovers))
	assert.NoError(t, errors.Join(failures...))
	assert.Empty(t, leftovers)
}

func TestSoakKills(t *testing.T) {
	if childPart() != "" {
		// It starts, works and closes, so that a kill can meet any of them.
		c, err := lab.Start(t.Context(), lab.Config{})
		require.NoError(t, err)
		_, err = c.Srun(t.Context(), "--nodes=2", "hostname")
		require.NoError(t, errors.Join(err, c.Close()))
		fmt.Println("closed")
		<-t.Context().Done()
	}
	afterImage(t)
	// A first process is left to finish, to learn how long a lab lives on this machine.
	ctx := limited(t)
	first := startOwner(t, ctx, childTest(t, ctx, "work", "-test.timeout=10m"), newCache(t))
	began := time.Now()
	first.awaitOutput(t, ctx, "closed")
	life := time.Since(began)

	seed := *soakSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var slowest time.Duration
	failures := 0
	for i := range *soakKills {
		moment := time.Duration(random.Float64() * float64(life)).Round(time.Millisecond)
		passed := t.Run(fmt.Sprintf("%d after %v", i+1, moment), func(t *testing.T) {
			ctx := limited(t)
			o := startOwner(t, ctx, childTest(t, ctx, "work", "-test.timeout=10m"), newCache(t))
			time.Sleep(moment)
			o.signalGroup(t, syscall.SIGKILL)
			slowest = max(slowest, o.requireGone(t, ctx))
		})
		if !passed {
			failures++
		}
	}
	fmt.Printf("soak: %d kills at random moments of a %.1f s life (-seed %d): %d left something; the slowest lab was gone after %.1f s\n",
		*soakKills, life.Seconds(), seed, failures, slowest.Seconds())
}

// loadCPUs keeps that many processors busy until the test ends.
func loadCPUs(t *testing.T, count int) {
	var done atomic.Bool
	var all sync.WaitGroup
	for range count {
		all.Go(func() {
			for !done.Load() { //nolint:revive // Spinning is the purpose.
			}
		})
	}
	t.Cleanup(func() {
		done.Store(true)
		all.Wait()
	})
}

// coldStarts starts new labs, four at a time, and uses each at once. It returns the labs' names, and an error for each failure.
func coldStarts(ctx context.Context, count int, cfg lab.Config, use func(context.Context, *lab.Cluster) error) (names []string, failures []error) {
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(4)
	for i := range count {
		all.Go(func() error {
			c, err := lab.Start(ctx, cfg)
			if err == nil {
				err = errors.Join(use(ctx, c), c.Health(ctx), c.Close())
			}
			mu.Lock()
			defer mu.Unlock()
			if c != nil {
				names = append(names, c.Name())
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("start %d: %w", i+1, err))
			}
			return nil
		})
	}
	_ = all.Wait()
	return names, failures
}

func TestSoakColdStarts(t *testing.T) {
	ctx := labtest.Context(t)
	_, err := lab.BuildImage(ctx, lab.Config{})
	require.NoError(t, err)
	loadCPUs(t, max(1, runtime.NumCPU()/2))
	names, failures := coldStarts(ctx, 20, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}}, func(ctx context.Context, c *lab.Cluster) error {
		// Anything on standard error would be a retry that a client had to make.
		out, err := c.Login().Run(ctx, "bash", "-c", "exec 2>&1; sbatch --wrap=true && sacct >/dev/null")
		if err == nil && out != "Submitted batch job 1" {
			err = errors.New(out)
		}
		return err
	})
	require.NoError(t, errors.Join(failures...))
	assert.Len(t, names, 20)
}
