package labtest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestLimiterBoundTheLabs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := limiter{patience: time.Minute}
		var peak atomic.Int64
		var all sync.WaitGroup
		for i := range 50 {
			all.Go(func() {
				leave, err := p.enter(t.Context(), fmt.Sprint("Test", i), 3)
				if assert.NoError(t, err) {
					defer leave()
					time.Sleep(10 * time.Second) // on synctest's clock
				}
			})
		}
		for synctest.Wait(); p.taken() > 0; synctest.Wait() {
			peak.Store(max(peak.Load(), int64(p.taken())))
			time.Sleep(time.Second)
		}
		all.Wait()
		assert.EqualValues(t, 3, peak.Load())
	})
}

func TestWaitingForAPlaceCannotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := limiter{patience: time.Minute}
		waited := func(test string) time.Duration {
			began := time.Now()
			_, err := p.enter(t.Context(), test, 1)
			require.NoError(t, err)
			return time.Since(began)
		}
		assert.Zero(t, waited("TestA"))
		assert.Zero(t, waited("TestA"), "a second lab for one test")
		assert.Zero(t, waited("TestA/sub"), "a subtest of a holder")
		assert.Equal(t, time.Minute, waited("TestAB"), "another test, while no holder ever leaves")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := p.enter(ctx, "TestC", 1)
		assert.ErrorContains(t, err, "SLURMLAB_MAX_LABS")
	})
}

func TestMostLabsFollowsTheMachine(t *testing.T) {
	t.Setenv("SLURMLAB_MAX_LABS", "")
	for want, machine := range map[int]platform.Engine{
		8: {CPUs: 2, Memory: 24 << 30},
		4: {CPUs: 8, Memory: 2 << 30},
		1: {CPUs: 1, Memory: 256 << 20},
	} {
		got, err := mostLabs(machine)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	t.Setenv("SLURMLAB_MAX_LABS", "none")
	_, err := mostLabs(platform.Engine{})
	assert.ErrorContains(t, err, `SLURMLAB_MAX_LABS="none"`)
}
