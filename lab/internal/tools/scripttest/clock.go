package scripttest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
)

// clock prints the lab's time, after it has moved it if it is asked to.
func (c call) clock() error {
	if len(c.args) > 0 {
		if len(c.args) != 2 || c.args[0] != "advance" {
			return errors.New("usage: clock [advance DURATION]")
		}
		length, err := duration.Parse(c.args[1])
		if err != nil {
			return err
		}
		if err := c.untimed(func(ctx context.Context) error { return c.cluster.Advance(ctx, length) }); err != nil {
			return err
		}
	}
	now, err := c.cluster.Now(c.ctx)
	if err == nil {
		_, err = fmt.Fprintln(c.ts.Stdout(), now.Format(time.RFC3339))
	}
	return err
}
