package slurm

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
)

// Run runs a command as root on a host whose time zone is UTC. If the command fails, the error's text holds its stderr.
type Run func(ctx context.Context, argv ...string) (stdout []byte, err error)

// A Client asks Slurm and gives it orders. It is safe for concurrent use.
type Client struct {
	run Run
	// All the waits on a lab share these two queries.
	jobStates poll.Shared[[]JobStatus]
	nodes     poll.Shared[[]Node]
}

// NewClient returns one that runs Slurm's commands with run.
func NewClient(run Run) *Client {
	c := &Client{run: run}
	c.jobStates.Query, c.nodes.Query = c.readJobStates, c.Nodes
	return c
}

// PolledJobs is the status of every job, for a wait. The caller must not change it.
func (c *Client) PolledJobs(ctx context.Context) ([]JobStatus, error) { return c.jobStates.Get(ctx) }

// PolledNodes is Nodes for a wait. The caller must not change them.
func (c *Client) PolledNodes(ctx context.Context) ([]Node, error) { return c.nodes.Get(ctx) }

// Config returns the settings that the controller has in effect.
func (c *Client) Config(ctx context.Context) (Fields, error) {
	out, err := c.run(ctx, "scontrol", "show", "config")
	return ParseConfig(string(out)), err
}

var configLine = regexp.MustCompile(`(?m)^(\w+) *= (.*?) *$`)

// ParseConfig reads the output of "scontrol show config".
func ParseConfig(text string) (config Fields) {
	for _, line := range configLine.FindAllStringSubmatch(text, -1) {
		config = append(config, Field{line[1], line[2]})
	}
	return config
}

// Token returns a user's token for slurmrestd.
func (c *Client) Token(ctx context.Context, user string, seconds int) (string, error) {
	out, err := c.run(ctx, "scontrol", "token", "username="+user, fmt.Sprint("lifespan=", seconds))
	token, found := strings.CutPrefix(strings.TrimSpace(string(out)), "SLURM_JWT=")
	if err == nil && !found {
		return "", fmt.Errorf("scontrol printed no token, but %.200q", out)
	}
	return token, err
}

var failedCall = regexp.MustCompile(`^slurm_\w+ error: `)

// WithoutCall is a client's line of failure, less the name of the call that failed. One command makes several calls.
func WithoutCall(line string) string { return failedCall.ReplaceAllString(line, "") }
