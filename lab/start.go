package lab

import (
	"context"
	"errors"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// Start makes a lab and returns when it is ready for jobs. It builds the image if that is missing.
// On an error nothing is left behind.
//
// The lab belongs to this process: it is removed by [Cluster.Close], or else when the process ends in any way.
// ctx bounds only the start.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	return start(ctx, "lab-"+naming.RandomID(), cfg, func(*plan.Lab) error { return nil })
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
	if err := plan.CheckEngine(cfg, e.Info); err != nil {
		return nil, err
	}
	report := progress.To(given.Progress)
	img, err := ensureImage(ctx, e, cfg, report)
	if err != nil {
		return nil, err
	}
	p := change.NewPlan(name, naming.RandomID(), cfg, img, e.Info)
	if err := change.Complete(ctx, p, e.Info, report); err != nil {
		return nil, err
	}
	c, err := newOwnCluster(e, p)
	if err != nil {
		return nil, err
	}
	if err := admit(p); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	report = progress.To(given.Progress) // The times leave the build out.
	report.Step("starting Slurm %s on %s, cgroup v%d", p.SlurmVersion, e.Info.Kind(), e.Info.CgroupVersion)
	if err := change.Start(ctx, c.lab, p, report); err != nil {
		return nil, errors.Join(c.failed("start the lab", err), c.Close())
	}
	c.limits.Started()
	return c, nil
}
