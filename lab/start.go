package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
)

// Start makes a lab and returns when it is ready for jobs. It builds the image if that is missing.
// On an error nothing is left behind.
//
// The lab belongs to this process: it is removed by [Cluster.Close], or else when the process ends in any way.
// ctx bounds only the start.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	return start(ctx, "lab-"+randomID(), cfg, func(*plan.Lab) error { return nil })
}

func randomID() string { return strings.ToLower(rand.Text()[:10]) }

func newPlan(name, id string, cfg config.Config, img plan.Image, on engine.Info) *plan.Lab {
	scale, _ := local.TimeScale()
	return plan.New(cfg, plan.Choices{Name: name, ID: id, Image: img, TimeScale: scale, Engine: on, UID: os.Getuid(), GID: os.Getgid()})
}

// start calls admit just before it makes anything. What admit makes with the lab's labels is cleaned up with the lab.
func start(ctx context.Context, name string, given Config, admit func(*plan.Lab) error) (*Cluster, error) {
	cfg, err := given.resolve()
	if err != nil {
		return nil, err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// Before the image, which takes minutes to build.
	if err := plan.CheckCgroups(e.Info); err != nil {
		return nil, err
	}
	img, err := ensureImage(ctx, e, cfg, given.Progress)
	if err != nil {
		return nil, err
	}

	p := newPlan(name, randomID(), cfg, img, e.Info)
	warnOfSettings(given.Progress, p)
	if err := cmp.Or(p.Fits(e.Info), scanDatabase(ctx, p)); err != nil {
		return nil, err
	}
	c := newCluster(e, p)
	if c.owner.disown, err = janitor.Claim(e, plan.Selector(p.ID)); err != nil {
		return nil, err
	}
	if err := admit(p); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	report := newProgress(given.Progress)
	report.step("starting Slurm %s on %s, cgroup v%d", p.SlurmVersion, e.Info.Kind(), e.Info.CgroupVersion)
	if err := c.create(ctx, p, report); err != nil {
		return nil, errors.Join(fmt.Errorf("start the lab: %w", err), c.Close())
	}
	return c, nil
}

// startLimit is generous: it is for a start that hangs, since one that fails is noticed at once.
func startLimit(hosts int) time.Duration {
	return local.Stretch(2*time.Minute + time.Duration(hosts)*2*time.Second)
}

// labLimit is for starting all of a lab's hosts.
func labLimit(p *plan.Lab) time.Duration { return startLimit(len(p.Hosts())) + databaseLimit(p) }

// accountsLimit is the further time for making or deleting associations.
func accountsLimit(associations int) time.Duration {
	return local.Stretch(time.Duration(associations) * 100 * time.Millisecond)
}

func (c *core) create(ctx context.Context, p *plan.Lab, report progress) error {
	hosts := p.Hosts()
	ctx, cancel := context.WithTimeout(ctx, labLimit(p)+accountsLimit(p.Associations()))
	defer cancel()

	if err := c.hosts.Prepare(ctx, p); err != nil {
		return err
	}
	report.step("network and volumes made")

	stopCounting := c.countJoins(ctx, report)
	defer stopCounting()

	// Containers wait for the plan, which goes in through the first of them to run.
	var first sync.Once
	var delivery error
	containers := p.Containers(hosts...)
	err := c.hosts.Make(ctx, p, containers, func(running plan.Container) error {
		first.Do(func() {
			c.hosts.AskAt(running.Name)
			delivery = c.store.WriteFirst(ctx, p)
		})
		return delivery
	})
	if err != nil {
		return c.preferDeath(ctx, err)
	}
	report.step("%d containers running", len(containers))
	// The connection to login takes an exec, which can happen while the daemons start.
	var connecting sync.WaitGroup
	defer connecting.Wait()
	connecting.Go(func() { _, _ = c.hosts.RootOn(ctx, p.ContainerOf(plan.Login), "true") })
	if err := c.awaitReady(ctx, report); err != nil {
		return err
	}
	if err := c.ensureAutoscaler(ctx); err != nil {
		return err
	}
	return c.enforceUnplanned(ctx)
}
