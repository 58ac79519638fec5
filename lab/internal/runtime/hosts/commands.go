package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// ErrAllStopped means that a query found no container to run in.
var ErrAllStopped = errors.New("no container of the lab is running")

// An ExitError is a command's nonzero exit.
type ExitError struct {
	Host   string
	Argv   []string
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("%s on %s: exit code %d%s", message.Command(e.Argv), e.Host, e.Code, message.Indented(message.LastLines(e.Stderr, 20)))
}

// Run runs a short command. A nonzero exit is an *ExitError, returned with the output.
func (s *Set) Run(ctx context.Context, host string, request session.Request) ([]byte, error) {
	if err := checkArguments(request.Argv); err != nil {
		return nil, err
	}
	if open, _ := s.sessions.find(host); open != nil {
		return run(ctx, open, host, request)
	}
	if pack := s.packs.holderOf(host); pack != "" {
		if out, err := s.runPacked(ctx, pack, host, request); !errors.Is(err, errLeftPack) {
			return out, err
		}
	}
	switch h, err := s.Find(ctx, host); {
	case err != nil:
		return nil, err
	case !h.Packed():
		return s.runIn(ctx, host, request)
	case h.State != observed.Running:
		return nil, fmt.Errorf("%s is %s", host, h.State)
	default:
		return s.runPacked(ctx, h.Container, host, request)
	}
}

// runIn runs a command in a container itself.
func (s *Set) runIn(ctx context.Context, container string, request session.Request) ([]byte, error) {
	open, err := s.session(ctx, container)
	if err != nil {
		return nil, err
	}
	return run(ctx, open, container, request)
}

func run(ctx context.Context, open *session.Session, host string, request session.Request) ([]byte, error) {
	result, err := open.Run(ctx, request)
	return outcome(host, request, result, err)
}

func outcome(host string, request session.Request, result session.Result, err error) ([]byte, error) {
	if err != nil {
		return result.Stdout, fmt.Errorf("%s on %s: %w%s", message.Command(request.Argv), host, err, message.Indented(string(result.Stderr)))
	}
	if result.Code != 0 {
		return result.Stdout, &ExitError{Host: host, Argv: request.Argv, Code: result.Code, Stderr: string(result.Stderr)}
	}
	return result.Stdout, nil
}

// WithoutExit is for the failure of a helper of the user's command, whose exit code must not pass for that command's.
func WithoutExit(err error) error {
	if _, exits := errors.AsType[*ExitError](err); exits {
		return errors.New(err.Error())
	}
	return err
}

// RootOn runs a short command as root on one host.
func (s *Set) RootOn(ctx context.Context, host string, argv ...string) ([]byte, error) {
	return s.Run(ctx, host, session.Request{Dir: "/", Argv: argv})
}

// Query runs a short command as root on any host: for Slurm's tools, and for the lab's volume.
func (s *Set) Query(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	if err := checkArguments(argv); err != nil {
		return nil, err
	}
	refusals := map[string]error{}
	for {
		host, err := s.QueryHost(ctx)
		if err = cmp.Or(err, refusals[host]); err != nil {
			return nil, err
		}
		open, err := s.session(ctx, host)
		if err == nil {
			return run(ctx, open, host, session.Request{Dir: "/", Argv: argv, Stdin: stdin})
		}
		// It may have stopped since it was chosen. The command has not begun, so another host can take it.
		refusals[host] = err
		s.askAt("")
	}
}

// QueryHost is the container that answers queries: login, or any other while login cannot.
func (s *Set) QueryHost(ctx context.Context) (string, error) {
	if host := s.sessions.chosenHost(); host != "" {
		return host, nil
	}
	hosts, err := s.Containers(ctx)
	if err != nil {
		return "", err
	}
	if len(hosts) == 0 {
		return "", s.Gone()
	}
	running := slices.DeleteFunc(hosts, func(h observed.Host) bool { return h.State != observed.Running })
	if len(running) == 0 {
		return "", ErrAllStopped
	}
	best := slices.IndexFunc(running, func(h observed.Host) bool { return h.Role == plan.RoleLogin && !h.Isolated })
	if best < 0 {
		best = max(0, slices.IndexFunc(running, observed.Host.Reachable))
	}
	s.askAt(running[best].Name)
	return running[best].Name, nil
}

// Exec starts a command as root, with streams of its own.
func (s *Set) Exec(ctx context.Context, host string, spec engine.ExecSpec) (process *engine.Process, err error) {
	if err := checkArguments(spec.Command); err != nil {
		return nil, err
	}
	err = s.inRunning(ctx, host, func(h observed.Host) error {
		if h.Packed() {
			if h.State != observed.Running {
				return errors.New("it does not run")
			}
			spec.Command = within(host, session.Request{Dir: "/", Argv: spec.Command})
		}
		process, err = s.engine.Exec(ctx, h.ID, spec)
		return err
	})
	return process, err
}

// inRunning calls exec with the host, and puts a refusal in the lab's words.
func (s *Set) inRunning(ctx context.Context, host string, exec func(observed.Host) error) error {
	h, err := s.Find(ctx, host)
	if err != nil {
		return err
	}
	// The engine's list may lag behind a start, so its word on the state is taken only after a refusal.
	refusal := exec(h)
	if refusal == nil {
		return nil
	}
	switch h, err = s.Find(ctx, host); {
	case err != nil:
		return err
	case h.State != observed.Running:
		return fmt.Errorf("%s is %s", host, h.State)
	}
	return fmt.Errorf("run a command on %s: %w", host, refusal)
}

func checkArguments(argv []string) error {
	for _, word := range argv {
		if strings.ContainsRune(word, 0) {
			return fmt.Errorf("the argument %.80q holds a NUL byte", word)
		}
	}
	return nil
}

// FileError is the error of a command that read or wrote a file, as package os would give it. It is nil for nil.
func FileError(op, host, path string, err error) error {
	if err == nil {
		return nil
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		switch said := strings.TrimSpace(exit.Stderr); {
		case strings.HasSuffix(said, "No such file or directory"):
			err = fs.ErrNotExist
		case strings.HasSuffix(said, "Permission denied"):
			err = fs.ErrPermission
		default:
			err = errors.New(said)
		}
	}
	return &fs.PathError{Op: op, Path: host + ":" + path, Err: err}
}
