// Package labtest gives a test a Slurm cluster of its own:
//
//	c := labtest.New(t, lab.Config{})
//	out, err := c.Srun(labtest.Context(t), "-N2", "hostname")
package labtest

import (
	"errors"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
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
	c, giveBack, err := labs.take(scope.ctx, t, cfg)
	if err != nil {
		t.Fatal(err)
	}
	judge, labErrors := &judge{TB: t}, witness.Watch(c.Name())
	supervisor := supervise.Begin(c, func(fault error) {
		judge.Errorf("in the lab %s, %v", c.Name(), fault)
		if supervise.IsDeath(fault) {
			scope.cancel(errors.New("a part of the lab died"))
		}
	})
	t.Cleanup(func() {
		seen := labErrors()
		supervisor.End()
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
