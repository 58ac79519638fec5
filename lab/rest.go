package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

var errNoREST = errors.New(`this lab has no slurmrestd: start one with "rest: true"`)

// RESTURL returns where this machine reaches slurmrestd, such as "http://127.0.0.1:24817". The lab needs Config.REST.
// It stays the same through restarts and [Cluster.Reset].
// In an isolated lab and on a remote engine, this process serves it until [Cluster.Close].
func (c *Cluster) RESTURL(ctx context.Context) (string, error) {
	if !c.plan().Config.REST {
		return "", errNoREST
	}
	address, err := c.Controller().loopbackAddress(ctx, plan.Slurmrestd, plan.RESTPort)
	if err != nil {
		return "", err
	}
	return "http://" + address, nil
}

// RESTToken returns a token of the cluster's user for the header X-SLURM-USER-TOKEN; [Cluster.As] chooses another user.
// It is good for a day, or for ten years of a clock that can move, or until [Cluster.Reset].
func (c *Cluster) RESTToken(ctx context.Context) (string, error) {
	if !c.plan().Config.REST {
		return "", errNoREST
	}
	if err := c.checkUser(ctx); err != nil {
		return "", err
	}
	lifespan := 24 * 60 * 60
	if c.plan().Config.Clock {
		lifespan *= 3650
	}
	token, err := c.watch.Slurm.Token(ctx, c.userName(), lifespan)
	return token, c.public(err)
}

// checkUser fails if the cluster's user does not exist.
func (c *Cluster) checkUser(ctx context.Context) error {
	_, err := c.hosts.Query(ctx, nil, "getent", "passwd", "--", c.userName())
	if _, unknown := errors.AsType[*hosts.ExitError](err); unknown {
		return fmt.Errorf("the lab has no user %.80q", c.userName())
	}
	return err
}
