package hostrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/unshared"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
)

// Run is [Login.Run] for a lab's last command: it also brings the files that jobs wrote, and explains a failure.
// once is l.Run, or a function around that. It returns the exit code to end with, also beside an error.
func Run(ctx context.Context, l *Login, command Command, once func(context.Context, Command) (Outcome, error)) (code int, err error) {
	files, err := unshared.Watch(ctx, l.Cluster)
	if err != nil {
		return LabFailed, err
	}
	defer files.End()
	o, err := once(ctx, command)
	if err != nil {
		return o.Code, err
	}

	interrupted := o.Code == 128+int(syscall.SIGINT) || o.Code == 0 && ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)
	var explained, kept bool
	explainFailure := func() {
		if o.ExitCode() != 0 && !interrupted && !explained {
			explained, kept = true, l.explain(ctx, command, o)
		}
	}
	// First, since the files are also brought from hosts that must be started for it.
	explainFailure()
	note, lost := files.Bring(ctx, l.stays || kept)
	if note != "" {
		command.say("%s", note)
	}
	if lost != nil {
		command.say("%v", lost)
		o.Faults = append(o.Faults, lost.Error())
	}
	explainFailure()
	// The children of a command that hung may live on, and without the lab's commands would find those of a real cluster.
	if left, _ := os.ReadDir(l.tmp()); !l.stays && (kept || o.Stopped || o.ExitCode() != 0 && len(left) > 0) {
		l.keepOwn = true
		command.say("$TMPDIR is kept as %s, and goes with: rm -r %s", l.tmp(), shell.Join(l.own))
	}
	return o.ExitCode(), nil
}

// explain saves the evidence. kept is set if it left a new lab running.
func (l *Login) explain(ctx context.Context, command Command, o Outcome) (kept bool) {
	var notes string
	if !l.stays {
		notes, kept = supervise.Keep(ctx, l.Cluster)
	}
	if o.Code != 0 {
		o.Faults = append(o.Faults, fmt.Sprint("the command ended with exit code ", o.Code))
	}
	failure := lab.Failure{Test: filepath.Base(command.Argv[0]), Check: shell.Join(command.Argv...), Message: strings.Join(o.Faults, "\n")}
	notes += supervise.Save(failure.Test, func(folder string) error { return l.Cluster.SaveFailure(ctx, folder, failure) })
	command.say("%s", strings.TrimSpace(notes))
	return kept
}
