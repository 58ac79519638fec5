package chaos

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/inject"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/leftjobs"
)

// Rules say how a run is judged.
type Rules struct {
	// Check is a shell command whose exit code is the verdict, in place of the command's own and of harm. It may be empty.
	Check string
	// Timeout is when the command counts as hung. With 0 that follows from the clean run.
	Timeout time.Duration
}

// limit is 0 for none.
func (r Rules) limit(file faults.File) time.Duration {
	if r.Timeout > 0 || file.Clean == nil {
		return local.Stretch(r.Timeout)
	}
	limit := 2*time.Minute + 3*file.Clean.Took
	for _, f := range file.Faults {
		limit += f.Length()
	}
	return local.Stretch(duration.WholeSeconds(limit))
}

// A trial is one run of a command.
type trial struct {
	hostrun.Outcome
	seen trace.Trace
	// failures say why the run counts against the tool.
	failures []string
}

// try needs a lab whose Config came from inject.Prepare. With no faults, no harm is looked for.
func (r Rules) try(ctx context.Context, login *hostrun.Login, command hostrun.Command, file faults.File) (t trial, err error) {
	// A signal must not leave a daemon of a lab that stays down.
	lasting := context.WithoutCancel(ctx)
	in, err := inject.Begin(lasting, login.Cluster, file.Faults)
	if err != nil {
		return trial{Outcome: hostrun.Outcome{Code: hostrun.LabFailed}}, err
	}
	var trouble error
	ended := false
	command.Hook, command.Limit = in.Hook, r.limit(file)
	command.Ended = func() {
		t.seen, trouble = in.End(lasting)
		ended = true
	}
	if t.Outcome, err = login.Run(ctx, command); !ended {
		command.Ended()
	}
	if err != nil {
		return t, err
	}
	if trouble != nil {
		t.Faults = append(t.Faults, "the faults went wrong: "+trouble.Error())
		say(command.Notes, "slurmlab: %s", t.Faults[len(t.Faults)-1])
	}
	var harm []string
	if len(file.Faults) > 0 {
		if harm = t.seen.Harm(file.Clean); t.Code == 0 {
			harm = append(harm, t.seen.Dropped(file.Clean)...)
		}
	}
	switch {
	case ctx.Err() != nil:
	case t.Stopped:
		t.failures = []string{fmt.Sprintf("the command hung: it had not ended after %s (see --timeout)", command.Limit)}
	case r.Check != "":
		err = r.check(ctx, login, command, harm, &t)
	case t.Code != 0:
		t.failures = append([]string{fmt.Sprint("the command ended with exit code ", t.Code)}, harm...)
	default:
		t.failures = harm
	}
	return t, err
}

func (r Rules) check(ctx context.Context, login *hostrun.Login, command hostrun.Command, harm []string, t *trial) error {
	if t.Code == 0 && command.Wait == 0 {
		_, _ = leftjobs.Waiter{Cluster: login.Cluster}.Wait(ctx, local.Stretch(time.Minute)) // The check sees what has not ended.
	}
	checked, err := login.Run(ctx, hostrun.Command{
		Argv: []string{"sh", "-c", r.Check}, Stdout: command.Stdout, Stderr: command.Stderr, Limit: command.Limit,
		Env: append([]string{fmt.Sprint("SLURMLAB_EXIT_CODE=", t.Code), "SLURMLAB_HARM=" + strings.Join(harm, "\n")}, command.Env...),
	})
	for _, fault := range checked.Faults {
		say(command.Notes, "slurmlab: during the check, %s", fault)
	}
	if t.Faults = append(t.Faults, checked.Faults...); checked.Code != 0 {
		t.failures = []string{fmt.Sprintf("the check ended with exit code %d, and the command with %d", checked.Code, t.Code)}
	}
	return err
}

// Under is Login.Run for `slurmlab run --faults`. It also fails for harm, and for a fault that did not come.
func (r Rules) Under(ctx context.Context, login *hostrun.Login, command hostrun.Command, file faults.File) (hostrun.Outcome, error) {
	t, err := r.try(ctx, login, command, file)
	if err != nil {
		return t.Outcome, err
	}
	if ctx.Err() != nil {
		t.Faults = append(t.Faults, "it was interrupted before the verdict")
		say(command.Notes, "slurmlab: %s", t.Faults[len(t.Faults)-1])
		return t.Outcome, nil
	}
	for _, strike := range t.seen.Strikes {
		say(command.Notes, "slurmlab: after %.1fs came %s", strike.From.Seconds(), strike.Fault)
	}
	if err := t.seen.CheckStruck(file.Faults); err != nil {
		t.failures = append(t.failures, strings.Split(err.Error(), "\n")...)
	}
	for _, failure := range t.failures {
		say(command.Notes, "slurmlab: %s", failure)
	}
	if r.Check != "" && !t.Stopped {
		t.Code = 0
	}
	t.Faults = append(t.Faults, t.failures...)
	return t.Outcome, nil
}

func say(to io.Writer, format string, args ...any) {
	if to != nil {
		_, _ = fmt.Fprintf(to, format+"\n", args...)
	}
}
