package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/backstage"
)

func init() {
	backstage.Of = func(cluster any) backstage.Parts {
		c := cluster.(*Cluster)
		return backstage.Parts{Hosts: c.hosts, Subnet: c.plan().Subnet, Guard: c.guard}
	}
}

func (c *Cluster) guard(ctx context.Context, argv []string, run func()) error {
	if err := c.plan().CheckCurrent(); err != nil {
		return err
	}
	if err := c.limits.Before(ctx, c.plan(), argv); err != nil {
		return c.public(err)
	}
	run()
	return c.public(c.limits.After(ctx, c.plan(), argv))
}
