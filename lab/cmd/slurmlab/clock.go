package main

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
)

func clockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clock",
		Short: "Print the lab's time, or move it forward",
		Example: `  slurmlab clock
  slurmlab clock advance 7d`,
		Args: cobra.NoArgs,
	}
	cmd.AddCommand(advanceCommand())
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error { return printTime(ctx, c) })
}

// negativeNumber matches what the flag parser says of "-1h".
var negativeNumber = regexp.MustCompile(`shorthand flag: '\d'`)

func advanceCommand() *cobra.Command {
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "advance DURATION",
		Short: "Move the lab's time forward, and print it",
		Long: `Move the lab's time forward, and print it. The lab needs "clock: true".

What falls due on the way happens in order and on time. In a job, sleep goes by this clock.
"slurmlab reset" puts the clock back.`,
		Example: `  slurmlab clock advance 90m
  slurmlab clock advance 7d
  slurmlab clock advance 1-12:00:00`,
		Args: cobra.MatchAll(namedArguments("DURATION"), func(_ *cobra.Command, args []string) (err error) {
			length, err = duration.Parse(args[0])
			return err
		}),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if negativeNumber.MatchString(err.Error()) {
			return duration.ErrBackwards
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		stop := showProgress(ctx, c, length)
		err := c.Advance(ctx, length)
		if stop(); err != nil {
			return err
		}
		return printTime(ctx, c)
	})
}

// showProgress tells a long advance from a hang.
func showProgress(ctx context.Context, c *lab.Cluster, length time.Duration) (stop func()) {
	from, fromErr := c.Now(ctx)
	began := time.Now()
	return poll.Meanwhile(ctx, 3*time.Second, func(ctx context.Context) {
		if now, err := c.Now(ctx); err == nil && fromErr == nil {
			moved := min(max(now.Sub(from)-time.Since(began), 0), length)
			say("the lab has come to %s: %d%% of %s", now.Format(time.RFC3339), int(100*moved.Seconds()/length.Seconds()), duration.Format(length))
		}
	})
}

func printTime(ctx context.Context, c *lab.Cluster) error {
	now, err := c.Now(ctx)
	if err == nil {
		_, err = fmt.Println(now.Format(time.RFC3339))
	}
	return err
}
