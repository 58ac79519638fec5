package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/background"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/change/autoscale"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

const autoscalerTask = "autoscaler"

func init() { background.Serve(autoscalerTask, autoscaleInBackground) }

// AutoscalerInfo tells of the process that launches and removes the nodes of a lab's elastic groups: the one that
// called [Start], or else one in the background. A lab has one at most, and none unless it has such a group.
type AutoscalerInfo struct {
	// Needed is true if the lab has an elastic group.
	Needed bool `json:"needed"`
	// Running is true if it runs on this machine. If one is needed and none is running, [Up] starts one.
	Running bool `json:"running"`
	// PID is that process's ID.
	PID int `json:"pid,omitempty"`
}

// Autoscaler tells who serves the lab's elastic groups.
func (c *Cluster) Autoscaler() AutoscalerInfo {
	pid, held := c.volume.Autoscaler().Holder()
	return AutoscalerInfo{Needed: c.plan().HasPools(), Running: held, PID: pid}
}

// ownership is what a process has of a lab that it made with Start.
type ownership struct {
	mu sync.Mutex
	// disown calls off the janitor. It is nil for a lab that is not this process's.
	disown func()
	// stop ends the goroutine that is the lab's autoscaler, if there is one.
	stop   func()
	closed bool
}

func (o *ownership) stopAutoscaler() {
	if o.stop != nil {
		o.stop()
		o.stop = nil
	}
}

func (c *Cluster) isOwned() bool {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	return c.owner.disown != nil
}

// Keep lets a lab made by [Start] outlive this process, as one made by [Up] does. After an error the lab is as it was.
func (c *Cluster) Keep(ctx context.Context) error {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	switch {
	case c.owner.disown == nil:
		return nil
	case c.owner.closed:
		return c.hosts.Gone()
	}
	c.owner.stopAutoscaler()
	if c.plan().HasPools() {
		if err := c.spawnAutoscaler(ctx); err != nil {
			return errors.Join(err, c.runAutoscaler())
		}
	}
	c.owner.disown()
	c.owner.disown = nil
	return nil
}

// ensureAutoscaler sees to it that a lab with elastic groups has an autoscaler, and that it looks at the lab now.
func (c *Cluster) ensureAutoscaler(ctx context.Context) error {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	switch autoscaler := c.Autoscaler(); {
	case autoscaler.Running:
		c.volume.Wake(ctx)
		return nil
	case !autoscaler.Needed || c.owner.closed || c.plan().CheckCurrent() != nil:
		return nil
	case c.owner.disown == nil:
		return c.spawnAutoscaler(ctx)
	}
	return c.runAutoscaler()
}

// runAutoscaler starts one in this process. The caller holds c.owner.mu.
func (c *Cluster) runAutoscaler() error {
	release, won, err := c.volume.Autoscaler().Take()
	if !won {
		return err
	}
	running, cancel := context.WithCancel(context.Background())
	var autoscaler sync.WaitGroup
	autoscaler.Go(func() { c.autoscale(running, release) })
	c.owner.stop = func() {
		cancel()
		autoscaler.Wait()
	}
	return nil
}

// spawnAutoscaler returns when a background process has the lease, or has found it taken.
func (c *Cluster) spawnAutoscaler(ctx context.Context) error {
	process, err := background.Start(autoscalerTask, c.plan().Name+" "+c.plan().ID, nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(30*time.Second))
	defer cancel()
	if err := process.AwaitUp(ctx); err != nil {
		process.Kill()
		return fmt.Errorf("the autoscaler of the lab's elastic groups, a copy of this program, did not start: %w", err)
	}
	return nil
}

func autoscaleInBackground(argument string) error {
	name, id, _ := strings.Cut(argument, " ")
	engine.DisableRyuk()
	ctx := context.Background()
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	c := newCluster(e, &plan.Lab{Name: name, ID: id})
	release, won, err := c.volume.Autoscaler().Take()
	if err != nil {
		return err
	}
	background.Confirm()
	if won {
		c.autoscale(ctx, release)
	}
	return nil
}

func (c *Cluster) autoscale(ctx context.Context, release func()) {
	(&autoscale.Loop{Lab: c.lab, Volume: c.volume}).Run(ctx, release)
}

// WaitScaledDown waits until every elastic group is back at its Count, for Slurm and for the engine, and returns the history.
// Call it when the jobs have ended: an elastic group that is yet to grow is scaled down too.
func (c *Cluster) WaitScaledDown(ctx context.Context) (History, error) {
	found, err := c.watch.AwaitScaledDown(ctx)
	if err != nil {
		return History{}, c.public(err)
	}
	return c.history(ctx, found.Launches)
}

// A LaunchFault is what is wrong with the launches of an elastic group. The zero value is that nothing is.
type LaunchFault struct {
	// Delay holds each launch back before its container is made.
	Delay time.Duration `json:"delay,omitempty"`
	// NoCapacity fails each launch, after Delay, as a cloud with no machine to spare does.
	NoCapacity bool `json:"no_capacity,omitempty"`
}

// SetLaunchFault makes an elastic group's launches slow or fail, until it is called again or the lab is reset.
// It also applies to those that are being held back.
func (c *Cluster) SetLaunchFault(ctx context.Context, group string, fault LaunchFault) error {
	if fault.Delay < 0 {
		return fmt.Errorf("the launch delay %s is negative", fault.Delay)
	}
	return c.public(change.SetLaunchFault(ctx, c.lab, group, plan.LaunchFault(fault)))
}
