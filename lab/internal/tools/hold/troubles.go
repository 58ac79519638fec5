package hold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// troubles are the nodes that are out of service and the last jobs that have not completed, for a test that did its own waiting.
func troubles(ctx context.Context, c *lab.Cluster) (text string) {
	asking, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	nodes, err := c.Nodes(asking)
	if err != nil {
		return "the controller does not answer\n"
	}
	var lines []string
	for _, node := range nodes {
		if node.Reason != "" {
			lines = append(lines, fmt.Sprintf("node %s is %v: %s", node.Name, node.States, node.Reason))
		}
	}
	lines = message.FirstFew(lines, 5)

	jobs, _ := c.Jobs(asking) // The evidence says what could not be read.
	jobs = slices.DeleteFunc(jobs, func(job lab.JobInfo) bool { return job.State == lab.Completed })
	const mostJobs = 3
	for _, job := range jobs[max(0, len(jobs)-mostJobs):] {
		// A wait that fails has the job's reason, output and log lines.
		patience := time.Second
		if job.State.Final() {
			patience = 15 * time.Second // It fails at its first look.
		}
		briefly, cancel := context.WithTimeoutCause(ctx, local.Stretch(patience), errTestEnded)
		id, _, _ := strings.Cut(job.ID, "_[")
		if err := c.Job(id).WaitState(briefly, lab.Completed); err != nil {
			lines = append(lines, fmt.Sprintf("job %s, %q, is %s:%s", job.ID, job.Name, job.State, message.Indented(err.Error())))
		}
		cancel()
	}
	return strings.Join(append(lines, ""), "\n")
}

var errTestEnded = errors.New("the test has ended")
