// Package watch looks at a running lab, and waits for it: what is there, whether Slurm can be asked, whether the lab is
// ready and healthy, and what becomes of a job. It changes nothing.
package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Watcher looks at one lab. It is safe for concurrent use.
type Watcher struct {
	Hosts  *hosts.Set
	Volume *volume.Volume
	Slurm  *slurm.Client
	// known, if it is set, has what Runs has found, for questions that are asked together.
	known *sync.Map
}

// Runs reports whether daemons all run on a host that can be reached, without the long wait of asking them.
func (w Watcher) Runs(ctx context.Context, host string, daemons ...string) bool {
	h := once(w.known, host, func() observed.Host {
		h, _ := w.Hosts.Find(ctx, host) // The zero value cannot be reached.
		return h
	})
	return h.Reachable() && !slices.ContainsFunc(daemons, func(daemon string) bool {
		return once(w.known, w.Volume.Runner(host, daemon)+"/"+daemon, func() bool {
			state, err := w.Volume.DaemonState(ctx, host, daemon)
			return err != nil || state != observed.Running
		})
	})
}

func once[T any](known *sync.Map, key string, ask func() T) T {
	if known == nil {
		return ask()
	}
	first, _ := known.LoadOrStore(key, sync.OnceValue(ask))
	return first.(func() T)()
}

// WhyNotAsk is nil if a question to slurmctld or slurmdbd would be answered. It spares the caller the long wait for one that is away.
func (w Watcher) WhyNotAsk(ctx context.Context, daemon string) error {
	away := daemon
	switch {
	case daemon == plan.Slurmdbd && !w.Runs(ctx, plan.Accounting, daemon, plan.MariaDB, plan.Munged):
	case daemon == plan.Slurmctld && !w.Runs(ctx, plan.Controller, daemon, plan.Munged) && !w.Runs(ctx, plan.Backup, daemon, plan.Munged):
	default:
		// A question takes a munged at each end.
		asker, err := w.Hosts.QueryHost(ctx)
		if err == nil && w.Runs(ctx, asker, plan.Munged) {
			return nil
		}
		away = "munged on " + asker
	}
	if w.isGone(ctx) {
		return w.Hosts.Gone()
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s is down, paused or cut off", away))
}

func (w Watcher) isGone(ctx context.Context) bool {
	found, err := w.Hosts.Containers(ctx)
	return err == nil && len(found) == 0
}
