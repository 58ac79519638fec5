// Package clock moves a lab's time. The image's program hops a minute at a time, or to the end of a sleep, and at each stop
// waits until the lab is at rest. This package sends it on leg by leg, and decides what it need not wait for and where it may stride.
package clock

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Lab is one whose clock can move.
type Lab struct {
	// Run runs a command as root beside the controller.
	Run  func(ctx context.Context, argv ...string) ([]byte, error)
	Move func(context.Context, volume.Leg) (volume.Arrival, error)
}

// These are in lab time.
const (
	// runUp goes by minutes even in an idle lab, for Slurm to notice a node that has just gone silent.
	runUp = 15 * time.Minute
	// approach does so before whatever ends a quiet time.
	approach   = 2 * time.Minute
	idleStride = 24 * time.Hour
)

// Advance moves the clock from being that far ahead until it is this far.
func Advance(ctx context.Context, lab Lab, from, until time.Duration) error {
	waits := newPatience(local.Stretch)
	launches := map[string]time.Time{}
	for leg := (volume.Leg{Until: min(from+runUp, until), Stride: time.Minute}); ; {
		stop, err := lab.Move(ctx, leg)
		if err != nil {
			return err
		}
		var jobs []job
		if stop.Absent == "" {
			if jobs, err = lab.awaitLaunches(ctx, launches); err != nil {
				return err
			}
			if len(stop.Restless) > 0 {
				if err := lab.addStepEnds(ctx, jobs); err != nil {
					return err
				}
			}
		}
		left := until - stop.Ahead
		passedOver, err := waits.judge(time.Now(), stop, jobs, stop.Now.Add(left))
		if err != nil {
			return err
		}
		if left <= 0 && !stop.Held {
			return lab.awaitRecords(ctx)
		}
		leg = volume.Leg{Until: until, Stride: time.Minute, PassedOver: passedOver}
		if stop.Held {
			leg.Until = stop.Ahead
		}
		if stop.Held || left < runUp {
			continue
		}
		quiet, err := lab.quietFor(ctx, jobs, stop.Now)
		if err != nil {
			return err
		}
		if quiet = min(quiet, left) - approach; quiet > approach {
			leg.Until, leg.Stride = stop.Ahead+quiet, idleStride
		}
	}
}

// awaitLaunches returns the jobs once none waits for a node to boot, which takes real time. It gives each job a minute.
func (l Lab) awaitLaunches(ctx context.Context, since map[string]time.Time) ([]job, error) {
	for ; ; poll.Pause(ctx, 50*time.Millisecond) {
		jobs, err := l.jobs(ctx)
		if err != nil || !slices.ContainsFunc(jobs, func(j job) bool {
			if j.state != slurm.Configuring {
				delete(since, j.id)
				return false
			}
			if since[j.id].IsZero() {
				since[j.id] = time.Now()
			}
			return time.Since(since[j.id]) < local.Stretch(time.Minute)
		}) {
			return jobs, err
		}
	}
}

var noRecordsQueued = regexp.MustCompile(`DBD Agent queue size:\s*0\b`)

// awaitRecords is for a slurmctld that has lost its connection. Otherwise a lab at rest has sent them all.
func (l Lab) awaitRecords(ctx context.Context) error {
	limit := local.Stretch(time.Minute)
	for began := time.Now(); time.Since(began) < limit; poll.Pause(ctx, 50*time.Millisecond) {
		if out, err := l.Run(ctx, "sdiag"); err != nil || noRecordsQueued.Match(out) {
			return err
		}
	}
	return fmt.Errorf("slurmctld has not sent its records to slurmdbd in %s", limit)
}
