package lab

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/sshconfig"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/tunnel"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Cluster is a running lab, as one of its users sees it. It is safe for concurrent use.
type Cluster struct {
	*core
	// user is empty for the lab's first user.
	user string
}

// core is what all the views of one lab in this process share.
type core struct {
	hosts *hosts.Set
	store *volume.Volume
	owner ownership
	// forwards are the lab's ports that this process serves.
	forwards tunnel.Forwards

	jobStates  poll.Shared[[]jobStatus]
	nodeStates poll.Shared[[]slurm.Node]

	limits limitWatch

	closeOnce sync.Once
	closeErr  error
}

// newCluster takes p for the lab's plan until it has read or written another.
func newCluster(e *engine.Engine, p *plan.Lab) *Cluster {
	hosts := hosts.New(e, p.Name, p.ID)
	c := &Cluster{core: &core{hosts: hosts, store: volume.New(hosts, p)}}
	c.jobStates.Query = func(ctx context.Context) ([]jobStatus, error) { return readJobStates(ctx, c.query) }
	c.nodeStates.Query = c.readNodeStates
	return c
}

func (c *core) plan() *plan.Lab { return c.store.Plan() }

// query runs one of Slurm's commands as root, on any host.
func (c *core) query(ctx context.Context, argv ...string) ([]byte, error) {
	out, err := c.hosts.Query(ctx, nil, argv...)
	return out, asExitError(err)
}

// Name is the lab's name, by which [Attach] and the command line find it.
func (c *Cluster) Name() string { return c.plan().Name }

// Version is the version of Slurm that the lab runs.
func (c *Cluster) Version() Version {
	version, _ := parseVersion(c.plan().SlurmVersion) // The image's label was checked when the lab was made.
	return version
}

// CgroupVersion is 2 on a cgroup v2 host. It is 1 on a v1 or hybrid host, where the lab uses Slurm's cgroup/v1 plugin.
func (c *Cluster) CgroupVersion() int { return c.hosts.Engine().CgroupVersion }

// Config returns a copy of the lab's configuration as it is now, whichever process last changed it, with every default
// filled in. Of a lab that is gone or does not answer, it returns the last one known.
func (c *Cluster) Config() Config {
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(10*time.Second))
	defer cancel()
	_, _ = c.store.Read(ctx)
	return twin[Config](c.plan().Config)
}

// As returns the same cluster for another user, such as "bob" or "root".
// Commands, files and jobs reached through it are that user's.
func (c *Cluster) As(user string) *Cluster { return &Cluster{core: c.core, user: user} }

func (c *Cluster) userName() string {
	if c.user == "" {
		return c.plan().Config.Users[0]
	}
	return c.user
}

// Close removes a lab made by [Start]. One from [Up] or [Attach] keeps running: Close only lets go of it.
func (c *Cluster) Close() error {
	c.closeOnce.Do(func() {
		c.forwards.Close()
		c.owner.mu.Lock()
		defer c.owner.mu.Unlock()
		c.owner.stopAutoscaler()
		c.owner.closed = true
		c.hosts.Close()
		disown := c.owner.disown
		if disown == nil {
			return
		}
		// A change that is under way in this process must be able to end.
		c.owner.mu.Unlock()
		c.closeErr = c.remove(context.Background())
		c.owner.mu.Lock()
		if c.closeErr == nil {
			disown()
		}
	})
	return c.closeErr
}

// remove removes the lab, also under a change. Whoever is making one finds the containers gone and gives up,
// and what that process made meanwhile goes with the rest. No wait is allowed to keep the lab from being removed.
func (c *core) remove(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	unlock := func() {}
	for waiting.Err() == nil {
		turn, cancel := context.WithTimeout(waiting, 100*time.Millisecond)
		release, err := c.store.Lock(turn)
		if cancel(); err == nil {
			unlock = release
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
		_ = c.hosts.RemoveContainers(waiting, func(string) bool { return true }) // What it misses, RemoveAll reports.
	}
	err := c.hosts.RemoveAll(ctx)
	if unlock(); err != nil {
		return err
	}
	leaving, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	if err := c.store.Autoscaler().AwaitFree(leaving); err != nil {
		return fmt.Errorf("the lab is removed, but not its autoscaler: %w", err)
	}
	c.store.Autoscaler().Remove()
	c.store.Busy().Remove()
	sshconfig.RemoveKeys(c.plan().Name)
	return nil
}
