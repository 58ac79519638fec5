package volume

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// An Extent is how much of the plan a host takes when it syncs.
type Extent string

// The extents.
const (
	Names Extent = "names" // host names and users
	Files Extent = "files" // those, and the configuration files
)

// SyncOn brings the stored plan into one running host.
func (s *Volume) SyncOn(ctx context.Context, host string, what Extent) error {
	_, err := s.hosts.RootOn(ctx, host, plan.ScriptDir+"/sync", string(what))
	return err
}

// Sync brings the stored plan into every running container. The others take it when they come back.
// A packed host's own files need SyncOn.
func (s *Volume) Sync(ctx context.Context, what Extent) error {
	hosts, err := s.hosts.Containers(ctx)
	if err != nil {
		return err
	}
	errs := make([]error, len(hosts))
	var all sync.WaitGroup
	for i, h := range hosts {
		if h.State == observed.Running {
			all.Go(func() { errs[i] = s.SyncOn(ctx, h.Name, what) })
		}
	}
	all.Wait()
	return errors.Join(errs...)
}

// PlaceGPUs gives a running node the devices and files of its plan.
func (s *Volume) PlaceGPUs(ctx context.Context, node string) error {
	_, err := s.scriptOn(ctx, node, "place-gpus")
	return err
}

// A Verb is something that is done to a daemon.
type Verb string

// The verbs. Each returns when the change has happened, and Await when the daemon listens or has died.
const (
	Start  Verb = "start"
	Stop   Verb = "stop"
	Kill   Verb = "kill"
	Pause  Verb = "pause"
	Resume Verb = "resume"
	Await  Verb = "await"
)

// Runner is where a host's daemon runs: a packed host uses the munged of its pack.
func (s *Volume) Runner(host, daemon string) string {
	if daemon == plan.Munged {
		return s.LastPlan().ContainerOf(host)
	}
	return host
}

// Control acts on one daemon, and journals that.
func (s *Volume) Control(ctx context.Context, verb Verb, host, daemon string) error {
	runner := s.Runner(host, daemon)
	if runner != host && verb != Start && verb != Await {
		return fmt.Errorf("%s %s on %s: that needs a container of its own, and this host shares one, and its %[2]s, with others", verb, daemon, host)
	}
	_, err := s.hosts.RootOn(ctx, runner, plan.ScriptDir+"/daemon", string(verb), daemon)
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok && exit.Stderr != "" {
		err = errors.New(strings.TrimSpace(exit.Stderr))
	}
	if err != nil && verb != Await {
		return fmt.Errorf("%s %s on %s: %w", verb, daemon, host, err)
	}
	return err
}

// DaemonState is that of a daemon on a running host.
func (s *Volume) DaemonState(ctx context.Context, host, daemon string) (observed.State, error) {
	upAndPaused, err := s.hosts.RootOn(ctx, s.Runner(host, daemon), plan.ScriptDir+"/daemon", "state", daemon)
	switch strings.TrimSpace(string(upAndPaused)) {
	case "true false":
		return observed.Running, err
	case "true true":
		return observed.Paused, err
	}
	return observed.Stopped, err
}

// AwaitFirstStart waits until a daemon has listened for the first time since the lab started or was reset.
func (s *Volume) AwaitFirstStart(ctx context.Context, daemon string) error {
	_, err := s.script(ctx, nil, "await-mark", daemon)
	return err
}

// SlurmdStart is when the slurmd that now runs on a node started, to the second.
func (s *Volume) SlurmdStart(ctx context.Context, node string) (time.Time, error) {
	seconds, err := number(s.hosts.RootOn(ctx, node, "cat", "/run/slurmlab/slurmd-started"))
	return time.Unix(seconds, 0), err
}

// LostJobs returns those of these jobs that a running node has lost by a boot: one that came no earlier than the job's
// time, to the second. A job that has a process there is never lost.
func (s *Volume) LostJobs(ctx context.Context, node string, since map[string]time.Time) ([]string, error) {
	var words []string
	for id, start := range since {
		words = append(words, id+"="+start.Format("2006-01-02T15:04:05"))
	}
	out, err := s.scriptOn(ctx, node, "lost-jobs", words...)
	return strings.Fields(string(out)), err
}

// InControl fails unless the slurmctld on a host is the one that runs the cluster.
func (s *Volume) InControl(ctx context.Context, host string) error {
	_, err := s.scriptOn(ctx, host, "in-control")
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok {
		return fmt.Errorf("%s answers: %s", host, message.LastLines(exit.Stderr, 1))
	}
	return err
}

// JudgeProgram says what keeps a program of the image from being run, if anything does.
// With replaced, it looks at what the image had where one of the user's files now lies.
func (s *Volume) JudgeProgram(ctx context.Context, path string, replaced bool) (string, error) {
	if replaced {
		path = "/etc/slurmlab/originals" + path
	}
	verdict, err := s.script(ctx, nil, "judge-program", path)
	return strings.TrimSpace(string(verdict)), err
}
