package lab

import (
	"context"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/tunnel"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// A Cluster is a running lab, as one of its users sees it. It is safe for concurrent use.
type Cluster struct {
	*parts
	// user is empty for the lab's first user.
	user string
}

// parts are what all the views of one lab in this process share.
type parts struct {
	hosts  *hosts.Set
	volume *volume.Volume
	watch  watch.Watcher
	// lab is the same again, as the procedures take it.
	lab    change.Lab
	limits change.LimitGuard
	owner  ownership
	// forwards are the lab's ports that this process serves.
	forwards tunnel.Forwards

	closeOnce sync.Once
	closeErr  error
}

// newCluster takes p for the lab's plan until it has read or written another.
func newCluster(e *engine.Engine, p *plan.Lab) *Cluster {
	set := hosts.New(e, p.Name, p.ID)
	c := &Cluster{parts: &parts{hosts: set, volume: volume.New(set, p)}}
	client := slurm.NewClient(func(ctx context.Context, argv ...string) ([]byte, error) { return set.Query(ctx, nil, argv...) })
	c.watch = watch.Watcher{Hosts: set, Volume: c.volume, Slurm: client}
	c.lab = change.Lab{Hosts: set, Volume: c.volume, Watch: c.watch, Slurm: client, Changed: c.ensureAutoscaler}
	c.limits.Lab = c.lab
	return c
}

// newOwnCluster is newCluster for a lab that this process is about to make, and that ends with it.
func newOwnCluster(e *engine.Engine, p *plan.Lab) (c *Cluster, err error) {
	c = newCluster(e, p)
	c.owner.disown, err = janitor.Claim(e, plan.Selector(p.ID))
	return c, err
}

// plan is the last one that this process has seen. It is for what seldom changes, and for no decision about a change.
func (c *Cluster) plan() *plan.Lab { return c.volume.LastPlan() }

// Name is the lab's name, by which [Attach] and the command line find it.
func (c *Cluster) Name() string { return c.plan().Name }

// Version is the version of Slurm that the lab runs.
func (c *Cluster) Version() Version { return versionOf(c.plan().SlurmVersion) }

// CgroupVersion is 2 on a cgroup v2 host. It is 1 on a v1 or hybrid host, where the lab uses Slurm's cgroup/v1 plugin.
func (c *Cluster) CgroupVersion() int { return c.hosts.Engine().CgroupVersion }

// Config returns a copy of the lab's configuration as it is now, whichever process last changed it, with every default
// filled in. Of a lab that is gone or does not answer, it returns the last one known.
func (c *Cluster) Config() Config {
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(10*time.Second))
	defer cancel()
	_, _ = c.volume.Read(ctx)
	return twin[Config](c.plan().Config)
}

// As returns the same cluster for another user, such as "bob" or "root".
// Commands, files and jobs reached through it are that user's.
func (c *Cluster) As(user string) *Cluster { return &Cluster{parts: c.parts, user: user} }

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
		c.closeErr = change.Remove(context.Background(), c.lab, c.Name())
		c.owner.mu.Lock()
		if c.closeErr == nil {
			disown()
		}
	})
	return c.closeErr
}
