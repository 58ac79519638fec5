package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/background"
	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

const keeperTask = "keeper"

func init() { background.Serve(keeperTask, keepInBackground) }

// KeeperInfo tells of the process that launches and removes the nodes of a lab's elastic groups: the one that
// called [Start], or else one in the background. A lab has one at most, and none unless it has such a group.
type KeeperInfo struct {
	// Needed is true if the lab has an elastic group.
	Needed bool `json:"needed"`
	// Running is true if a process of this machine keeps the lab. If one is needed and none is running, [Up] starts one.
	Running bool `json:"running"`
	// PID is that process's ID.
	PID int `json:"pid,omitempty"`
}

// Keeper tells who serves the lab's elastic groups.
func (c *Cluster) Keeper() KeeperInfo { return c.keeper() }

func (c *core) keeper() KeeperInfo {
	pid, held := keeperOffice(c.blueprint().ID).Holder()
	return KeeperInfo{Needed: c.blueprint().hasPools(), Running: held, PID: pid}
}

func keeperOffice(labID string) local.Office { return local.Office("keeper-" + labID) }

// lockChanges keeps every other process of this machine from changing a lab.
func lockChanges(ctx context.Context, labID string) (unlock func(), err error) {
	return local.Lock(ctx, "change-"+labID)
}

// ownKeeper is the goroutine that keeps a lab for the process that owns it.
type ownKeeper struct {
	mu   sync.Mutex
	stop func()
}

// startPools sees to it that a lab with elastic groups has a keeper, and that the keeper looks at it now.
// Every change to the lab ends with it. A keeper holds no state, so Apply and Reset need not stop it.
func (c *core) startPools(ctx context.Context) error {
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	switch keeper := c.keeper(); {
	case keeper.Running:
		_, _ = c.query(ctx, script("wake")...) // Otherwise it looks at its next tick.
		return nil
	case !keeper.Needed:
		return nil
	case c.disown == nil:
		return c.spawnKeeper()
	}
	resign, won, err := keeperOffice(c.blueprint().ID).Take()
	if !won {
		return err
	}
	keeping, cancel := context.WithCancel(context.Background())
	var keeper sync.WaitGroup
	keeper.Go(func() { c.keepPools(keeping, resign) })
	c.own.stop = func() {
		cancel()
		keeper.Wait()
	}
	return nil
}

// stopPools ends this process's own keeper, if it has one.
func (c *core) stopPools() {
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	if c.own.stop != nil {
		c.own.stop()
		c.own.stop = nil
	}
}

// spawnKeeper returns when the background process is in office, or has found another there.
func (c *core) spawnKeeper() error {
	command, err := background.Command(keeperTask, c.blueprint().Name+" "+c.blueprint().ID)
	if err != nil {
		return err
	}
	answer, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("start the keeper of the lab's elastic groups: %w", err)
	}
	said, _ := io.ReadAll(answer)
	go func() { _ = command.Wait() }()
	if !strings.HasSuffix(string(said), keeperStarted) {
		return fmt.Errorf("the keeper of the lab's elastic groups did not start%s", indented(string(said)))
	}
	return nil
}

const keeperStarted = "started\n"

func keepInBackground(argument string) error {
	name, id, _ := strings.Cut(argument, " ")
	engine.DisableRyuk()
	ctx := context.Background()
	e, err := engine.Connect(ctx)
	if err != nil {
		fmt.Println(err)
		return err
	}
	resign, won, err := keeperOffice(id).Take()
	if err != nil {
		fmt.Println(err)
		return err
	}
	fmt.Print(keeperStarted)
	_ = os.Stdout.Close()
	if won {
		newCluster(e, &blueprint{Name: name, ID: id}).keepPools(ctx, resign)
	}
	return nil
}

// reviveKeeper gives a running lab a new keeper, if it needs one and its own has died.
func reviveKeeper(ctx context.Context, name string) error {
	c, err := Attach(ctx, name)
	if err != nil {
		return nil //nolint:nilerr // A lab that cannot be attached to has nothing to keep.
	}
	return errors.Join(c.startPools(ctx), c.Close())
}

// removeKeptLab removes a lab while its keeper can launch nothing, and then waits for the keeper to end.
// Neither wait is allowed to keep a lab from being removed.
func removeKeptLab(ctx context.Context, e *engine.Engine, labID string) error {
	remove := func() error { return removeLab(ctx, e, labelID+"="+labID) }
	office := keeperOffice(labID)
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
