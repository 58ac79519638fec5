package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A RefusedError is Slurm's refusal of a job.
type RefusedError struct {
	// Message is what sbatch or srun printed.
	Message string
	// Log is the errors that the controller logged over it, such as those of a job_submit.lua.
	Log string
}

// Error gives the message and the log.
func (e *RefusedError) Error() string {
	text := "Slurm refused the job:" + message.Indented(e.Message)
	if e.Log != "" {
		text += "\n  the controller logged:" + message.Indented(e.Log)
	}
	return text
}

// Submit gives a batch script to sbatch, with further options such as "--array=1-4" or "--dependency=afterok:"+job.ID.
// A script with no "#!" line is run by bash. A refusal is a [*RefusedError].
func (c *Cluster) Submit(ctx context.Context, script string, options ...string) (*Job, error) {
	if !strings.HasPrefix(script, "#!") {
		script = "#!/bin/bash\n" + script
	}
	out, err := c.Login().runWatched(ctx, []byte(script+"\n"), append([]string{"sbatch", "--parsable"}, options...)...)
	if err != nil {
		return nil, c.public(c.asRefusal(ctx, withPublicTypes(err)))
	}
	id, _, _ := strings.Cut(strings.TrimSpace(string(out)), ";")
	if slurm.CheckJobID(id) != nil {
		return nil, fmt.Errorf("sbatch printed no job ID, but %.200q", out)
	}
	return c.Job(id), nil
}

// Srun runs srun with these arguments and returns its standard output, less the newlines at its end.
// A refusal is a [*RefusedError], and a task's failure an [*ExitError]. When ctx ends, the job is cancelled.
func (c *Cluster) Srun(ctx context.Context, args ...string) (string, error) {
	out, err := c.Login().Run(ctx, "srun", args...)
	if err != nil && ctx.Err() != nil {
		return out, fmt.Errorf("%w%s", err, c.watch.QueueClues(ctx))
	}
	return out, c.asRefusal(ctx, err)
}

var (
	refusal = regexp.MustCompile(`(?m)^(sbatch|srun): error: (Batch job submission failed|Unable to allocate resources|[Ii]nvalid )`)
	// No answer is not a refusal: the job may even exist.
	noAnswer = regexp.MustCompile(`Socket timed out|Unable to contact slurm controller|Zero Bytes were|Connection (refused|reset)|Unexpected missing socket|standby mode`)
)

func (c *Cluster) asRefusal(ctx context.Context, err error) error {
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || !refusal.MatchString(exit.Stderr) || noAnswer.MatchString(exit.Stderr) {
		return err
	}
	log := c.volume.LogEnd(ctx, plan.Controller+"/slurmctld.log", 40)
	return &RefusedError{Message: strings.TrimSpace(exit.Stderr), Log: luaErrorsOfLastRequest(log)}
}

var requestEnd = regexp.MustCompile(`_slurm_rpc_(submit_batch_job|allocate_resources)`)

// luaErrorsOfLastRequest finds what the client is never told: why job_submit.lua failed.
func luaErrorsOfLastRequest(log string) string {
	var found []string
	ends := 0
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if requestEnd.MatchString(line) {
			if ends++; ends > 1 {
				break
			}
		}
		if strings.Contains(line, "error:") && strings.Contains(line, "lua") {
			found = slices.Insert(found, 0, line)
		}
	}
	return strings.Join(found, "\n")
}
