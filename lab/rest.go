package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/plan"
)

var errNoREST = errors.New(`this lab has no slurmrestd: start one with "rest: true"`)

// RESTURL returns where slurmrestd listens on the engine's host, such as "http://127.0.0.1:24817".
// It stays the same for the life of the lab. The lab needs Config.REST.
func (c *Cluster) RESTURL(ctx context.Context) (string, error) {
	if !c.plan().Config.REST {
		return "", errNoREST
	}
	controller, err := c.hosts.Find(ctx, plan.Controller)
	if err != nil {
		return "", err
	}
	if controller.Published[plan.RESTPort] == 0 {
		return "", fmt.Errorf("slurmrestd has no port while the controller is %s", controller.Condition())
	}
	return fmt.Sprintf("http://127.0.0.1:%d", controller.Published[plan.RESTPort]), nil
}

// RESTToken returns a token of the cluster's user for the header X-SLURM-USER-TOKEN; [Cluster.As] chooses another user.
// It is good for a day, or until [Cluster.Reset].
func (c *Cluster) RESTToken(ctx context.Context) (string, error) {
	if !c.plan().Config.REST {
		return "", errNoREST
	}
	if _, err := c.query(ctx, "getent", "passwd", "--", c.userName()); err != nil {
		if _, unknown := errors.AsType[*ExitError](err); unknown {
			return "", fmt.Errorf("the lab has no user %.80q", c.userName())
		}
		return "", err
	}
	out, err := c.query(ctx, "scontrol", "token", "username="+c.userName(), "lifespan=86400")
	if err != nil {
		return "", err
	}
	token, found := strings.CutPrefix(strings.TrimSpace(string(out)), "SLURM_JWT=")
	if !found {
		return "", fmt.Errorf("scontrol printed no token, but %.200q", out)
	}
	return token, nil
}
