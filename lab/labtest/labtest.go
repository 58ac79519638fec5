// Package labtest gives a test a Slurm cluster of its own:
//
//	c := labtest.New(t, lab.Config{})
//	out, err := c.Srun(labtest.Context(t), "-N2", "hostname")
package labtest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/witness"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// New returns a cluster that is ready for jobs, and cleans it up when the test ends; do not close it.
// The lab may be one that an earlier test used, after a [lab.Cluster.Reset]. When the machine is full, New waits for a place.
// It skips the test if a requirement is not met, and fails it if the lab cannot start, or if a daemon dies unasked,
// or if a job gets by a limit that did not hold.
func New(t testing.TB, cfg lab.Config, requirements ...Requirement) *lab.Cluster {
	t.Helper()
	scope := scopeOf(t)
	for _, requirement := range requirements {
		requirement.enforce(scope.ctx, t, cfg)
	}
	c, giveBack, err := labs.take(scope.ctx, t.Name(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	judge, labErrors := &judge{TB: t}, witness.Watch(c.Name())
	stopWatching := watch(judge, c, scope)
	t.Cleanup(func() {
		stopWatching()
		seen := labErrors()
		if err := supervise.MissedLimits(scope.ctx, c, nil); err != nil {
			judge.Errorf("in the lab %s, %v", c.Name(), err)
		}
		failure, failed := judge.failure(seen)
		if failed {
			afterFailure(t, c, failure)
		}
		if err := giveBack(!failed); err != nil {
			t.Error(err)
		}
	})
	return c
}

// watch fails the test, and ends its context, when something in the lab dies unasked.
func watch(t testing.TB, c *lab.Cluster, scope *scope) (stop func()) {
	reportsDeath := func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(5*time.Second))
		defer cancel()
		err := c.Health(ctx)
		_, died := errors.AsType[*lab.DeathError](err)
		if died {
			t.Errorf("in the lab %s, %v", c.Name(), err)
			scope.cancel(errors.New("a part of the lab died"))
		}
		return died
	}
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		ticks := time.NewTicker(local.Stretch(time.Second))
		defer ticks.Stop()
		for {
			select {
			case <-ticks.C:
				if reportsDeath() {
					return
				}
			case <-ending:
				reportsDeath()
				return
			}
		}
	}()
	return func() {
		close(ending)
		<-ended
	}
}
