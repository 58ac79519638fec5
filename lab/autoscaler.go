package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/background"
	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/local"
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
func (c *Cluster) Autoscaler() AutoscalerInfo { return c.autoscaler() }

func (c *core) autoscaler() AutoscalerInfo {
	pid, held := autoscalerOffice(c.blueprint().ID).Holder()
	return AutoscalerInfo{Needed: c.blueprint().hasPools(), Running: held, PID: pid}
}

func autoscalerOffice(labID string) local.Office { return local.Office("autoscaler-" + labID) }

// lockChanges keeps every other process of this machine from changing a lab.
func lockChanges(ctx context.Context, labID string) (unlock func(), err error) {
	return local.Lock(ctx, "change-"+labID)
}

// ownAutoscaler is the goroutine that scales a lab for the process that owns it.
type ownAutoscaler struct {
	mu   sync.Mutex
	stop func()
}

// startPools sees to it that a lab with elastic groups has an autoscaler, and that the autoscaler looks at it now.
// Every change to the lab ends with it. An autoscaler holds no state, so Apply and Reset need not stop it.
func (c *core) startPools(ctx context.Context) error {
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	switch autoscaler := c.autoscaler(); {
	case autoscaler.Running:
		_, _ = c.query(ctx, script("wake")...) // Otherwise it looks at its next tick.
		return nil
	case !autoscaler.Needed:
		return nil
	case c.disown == nil:
		return c.spawnAutoscaler(ctx)
	}
	resign, won, err := autoscalerOffice(c.blueprint().ID).Take()
	if !won {
		return err
	}
	running, cancel := context.WithCancel(context.Background())
	var autoscaler sync.WaitGroup
	autoscaler.Go(func() { c.autoscale(running, resign) })
	c.own.stop = func() {
		cancel()
		autoscaler.Wait()
	}
	return nil
}

// stopPools ends this process's own autoscaler, if it has one.
func (c *core) stopPools() {
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	if c.own.stop != nil {
		c.own.stop()
		c.own.stop = nil
	}
}

// spawnAutoscaler returns when the background process is in office, or has found another there.
func (c *core) spawnAutoscaler(ctx context.Context) error {
	process, err := background.Start(autoscalerTask, c.blueprint().Name+" "+c.blueprint().ID, nil)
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
	resign, won, err := autoscalerOffice(id).Take()
	if err != nil {
		return err
	}
	background.Confirm()
	if won {
		newCluster(e, &blueprint{Name: name, ID: id}).autoscale(ctx, resign)
	}
	return nil
}

// reviveAutoscaler gives a running lab a new autoscaler, if it needs one and its own has died.
func reviveAutoscaler(ctx context.Context, name string) error {
	c, err := Attach(ctx, name)
	if err != nil {
		return nil //nolint:nilerr // A lab that cannot be attached to has nothing to scale.
	}
	return errors.Join(c.startPools(ctx), c.Close())
}

// removeLabAndAutoscaler removes a lab while its autoscaler can launch nothing, and then waits for the autoscaler to end.
// Neither wait is allowed to keep a lab from being removed.
func removeLabAndAutoscaler(ctx context.Context, e *engine.Engine, labID string) error {
	remove := func() error { return removeLab(ctx, e, labelID+"="+labID) }
	office := autoscalerOffice(labID)
	if _, held := office.Holder(); !held {
		defer office.Abolish()
		return remove()
	}
	patient := func() (context.Context, context.CancelFunc) {
		return context.WithTimeout(ctx, local.Stretch(15*time.Second))
	}
	locking, cancel := patient()
	defer cancel()
	unlock, lockErr := lockChanges(locking, labID)
	err := remove()
	if lockErr == nil {
		unlock()
	}
	if err == nil {
		leaving, cancel := patient()
		defer cancel()
		office.AwaitVacant(leaving)
		office.Abolish()
	}
	return err
}
