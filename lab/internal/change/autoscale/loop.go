// Package autoscale launches and removes the nodes of a lab's pools: it looks, lets package elastic decide, and acts.
// It holds no state, so any autoscaler can take over from another, and no change to the lab need stop it.
package autoscale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// tick is how often it looks for what no event tells of, such as a lost container.
const tick = 2 * time.Second

var errNoPools = errors.New("the lab has no elastic group")

// A Loop serves one lab.
type Loop struct {
	Lab change.Lab
	// Volume is the same as Lab's, for the journal and the log.
	Volume *volume.Volume

	log log
}

// Run serves until ctx ends, the lab is gone, or it has no pool left. It then calls release.
func (l *Loop) Run(ctx context.Context, release func()) {
	defer release()
	lastFailure := ""
	for ctx.Err() == nil {
		found, decision, err := l.round(ctx, release)
		if errors.Is(err, hosts.ErrNoLab) || errors.Is(err, errNoPools) || errors.Is(err, hosts.ErrClosed) || ctx.Err() != nil {
			return
		}
		l.log.outcome(err)
		l.log.flush(ctx, l.Volume)
		switch _, failedStep := errors.AsType[*stepError](err); {
		case failedStep && err.Error() != lastFailure:
			lastFailure = err.Error()
			_ = l.Volume.AddEvent(ctx, journal.AutoscalerError, "", lastFailure) // The log has it too.
		case err == nil && len(decision.Tasks) > 0:
			// Slurm may accept a step and stay as it was, and then the same step is due again.
			err = l.Volume.Rest(ctx, found.JournalSize, tick/8)
		case err == nil:
			err = l.Volume.Rest(ctx, found.JournalSize, min(cmp.Or(decision.Recheck, tick), tick))
		}
		if err != nil {
			poll.Pause(ctx, tick/4)
		}
	}
}

// round looks and acts while nothing else can change the lab. No step waits for a node to boot.
func (l *Loop) round(ctx context.Context, release func()) (observed.Lab, elastic.Decision, error) {
	found, unlock, err := l.observeLocked(ctx)
	if err == nil && found.HardwareIsDue() {
		unlock()
		// While the lab cannot take that, they are launched with what Slurm knows.
		if err := change.RenewHardware(ctx, l.Lab); err != nil {
			l.log.once("cannot yet give nodes their group's hardware: " + err.Error())
		}
		found, unlock, err = l.observeLocked(ctx)
	}
	defer unlock()
	if err != nil {
		return found, elastic.Decision{}, err
	}
	decision := elastic.Decide(found.World())
	if len(decision.Tasks) == 0 && !found.Plan.HasPools() {
		release() // Under the lock, so that the next change sees that it must start an autoscaler.
		return found, decision, errNoPools
	}
	return found, decision, l.perform(ctx, found.Plan, decision.Tasks)
}

// observeLocked looks under the lock on changes. So that a controller that hangs cannot hold up
// a Reset, it lets go of the lock if the look is slow, and if that then succeeds, takes the lock for another.
func (l *Loop) observeLocked(ctx context.Context) (found observed.Lab, unlock func(), err error) {
	for _, patience := range []time.Duration{3 * time.Second, time.Hour} {
		if unlock, err = l.Volume.Lock(ctx); err != nil {
			return found, func() {}, err
		}
		unlock = sync.OnceFunc(unlock)
		lettingGo := time.AfterFunc(local.Stretch(patience), unlock)
		found, err = l.Lab.Watch.Observe(ctx)
		if lettingGo.Stop() || err != nil {
			break
		}
	}
	// Until these are settled, nobody knows which plan holds.
	if kind := found.Unfinished.Kind; kind == observed.Apply || kind == observed.Reset {
		err = fmt.Errorf("%s was interrupted, and `slurmlab up` has yet to settle it", found.Unfinished)
	}
	return found, unlock, err
}
