package labtest

import (
	"context"

	"github.com/slurmlab/slurmlab/lab"
)

type pool struct{}

var labs pool

func (p *pool) take(ctx context.Context, _ string, cfg lab.Config) (c *lab.Cluster, giveBack func(reusable bool) error, err error) {
	c, err = lab.Start(ctx, cfg)
	return c, func(bool) error { return c.Close() }, err
}
