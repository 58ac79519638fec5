package scripttest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func (c call) waitJob() error {
	state, err := verbs.JobState(c.args[0])
	job := c.cluster.Job(c.ts.Getenv("JOB"))
	switch {
	case err != nil:
		return err
	case job.ID == "":
		return errors.New("there is no job to wait for: sbatch has printed no ID")
	case len(c.args) == 1:
		return job.WaitState(c.ctx, state)
	case state != lab.Pending:
		return errors.New("only PENDING takes a reason")
	}
	return job.WaitReason(c.ctx, c.args[1])
}

func (c call) waitNode() error {
	state, err := verbs.NodeState(c.args[1])
	if err != nil {
		return err
	}
	return c.cluster.WaitNode(c.ctx, c.args[0], state)
}

func (c call) waitFor() error {
	pattern, err := compile(c.args[0])
	if err != nil {
		return err
	}
	// ^$ also matches after the last line.
	if pattern.MatchString("") && pattern.MatchString("\x00\n") {
		return fmt.Errorf("%#q matches any output: to wait for none, write \"! wait-for . %s\"", c.args[0], c.args[1])
	}
	awaited := fmt.Sprintf("%s to print %#q", c.args[1], c.args[0])
	if c.negated {
		awaited = fmt.Sprintf("%s to succeed and not print %#q", c.args[1], c.args[0])
	}
	last := new(outcome)
	defer func() { c.show(last) }()
	var neverRan error
	err = c.cluster.Wait(c.ctx, awaited, func(ctx context.Context) error {
		result, err := c.run(ctx, c.args[1:])
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			neverRan = err
			return nil
		}
		if last = result; pattern.MatchString(result.stdout.String()) == c.negated || c.negated && result.code != 0 {
			return fmt.Errorf("exit code %d and %.200q", result.code, strings.TrimSpace(result.stdout.String()))
		}
		return nil
	})
	return errors.Join(err, neverRan)
}
