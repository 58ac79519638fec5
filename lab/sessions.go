package lab

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/local"
	"github.com/slurmlab/slurmlab/lab/internal/session"
)

var (
	errClosed     = errors.New("the cluster is closed")
	errAllStopped = errors.New("no container of the lab is running")
)

// sessions are this process's connections to the lab's containers, opened when first needed.
type sessions struct {
	opening singleflight.Group

	mu     sync.Mutex
	open   map[string]*session.Session
	closed bool
	// The desk is the container that answers queries: login, or any other while login cannot.
	desk       string
	deskChosen time.Time
}

// The desk is chosen again this often, because another process may pause or isolate it.
const deskTerm = 2 * time.Second

func (s *sessions) find(host string) (*session.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	found := s.open[host]
	if found == nil {
		return nil, nil
	}
	select {
	case <-found.Ended():
		return nil, nil
	default:
		return found, nil
	}
}

func (s *sessions) keep(host string, opened *session.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		opened.Close()
		return
	}
	if s.open == nil {
		s.open = map[string]*session.Session{}
	}
	s.open[host] = opened
}

// drop is for a container that has stopped answering, or is about to.
func (s *sessions) drop(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.open[host]; open != nil {
		open.Close()
		delete(s.open, host)
	}
	s.desk = ""
}

func (s *sessions) setDesk(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.desk, s.deskChosen = host, time.Now()
}

func (s *sessions) currentDesk() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.deskChosen) > deskTerm {
		return ""
	}
	return s.desk
}

func (s *sessions) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.open {
		open.Close()
	}
	s.open, s.closed = nil, true
}

func (c *core) session(ctx context.Context, host string) (*session.Session, error) {
	if found, err := c.sessions.find(host); found != nil || err != nil {
		return found, err
	}
	opening := c.sessions.opening.DoChan(host, func() (any, error) {
		if found, err := c.sessions.find(host); found != nil || err != nil {
			return found, err
		}
		// Others may be waiting for this one too, so it does not end with the first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(time.Minute))
		defer cancel()
		opened, err := session.Open(ctx, c.engine, c.blueprint().containerName(host))
		if err != nil {
			return nil, c.explainUnreachable(ctx, host, err)
		}
		c.sessions.keep(host, opened)
		return opened, nil
	})
	select {
	case result := <-opening:
		opened, _ := result.Val.(*session.Session)
		return opened, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// explainUnreachable puts the engine's refusal of an exec in the lab's words.
func (c *core) explainUnreachable(ctx context.Context, host string, refusal error) error {
	info, err := c.container(ctx, host)
	switch {
	case err != nil:
		return err
	case info.State != ContainerRunning:
		return fmt.Errorf("%s is %s", host, info.State)
	default:
		return fmt.Errorf("run a command on %s: %w", host, refusal)
	}
}

func (c *core) desk(ctx context.Context) (string, error) {
	if desk := c.sessions.currentDesk(); desk != "" {
		return desk, nil
	}
	containers, err := c.containers(ctx)
	if err != nil {
		return "", err
	}
	running := slices.DeleteFunc(containers, func(each ContainerInfo) bool { return each.State != ContainerRunning })
	if len(running) == 0 {
		return "", errAllStopped
	}
	best := slices.IndexFunc(running, func(each ContainerInfo) bool { return each.Role == RoleLogin && !each.Isolated })
	if best < 0 {
		best = max(0, slices.IndexFunc(running, func(each ContainerInfo) bool { return !each.Isolated }))
	}
	c.sessions.setDesk(running[best].Name)
	return running[best].Name, nil
}

// runOn runs a short command. A nonzero exit is an *ExitError, returned with the output.
func (c *core) runOn(ctx context.Context, host string, request session.Request) ([]byte, error) {
	if err := checkArguments(request.Argv); err != nil {
		return nil, err
	}
	s, err := c.session(ctx, host)
	if err != nil {
		return nil, err
	}
	result, err := s.Run(ctx, request)
	if err != nil {
		return result.Stdout, fmt.Errorf("%s on %s: %w%s", describeCommand(request.Argv), host, err, indented(string(result.Stderr)))
	}
	if result.Code != 0 {
		return result.Stdout, &ExitError{Code: result.Code, Stderr: string(result.Stderr), host: host, argv: request.Argv}
	}
	return result.Stdout, nil
}

func checkArguments(argv []string) error {
	for _, word := range argv {
		if strings.ContainsRune(word, 0) {
			return fmt.Errorf("the argument %.80q holds a NUL byte", word)
		}
	}
	return nil
}

// rootOn runs a short command as root on one container.
func (c *core) rootOn(ctx context.Context, host string, argv ...string) ([]byte, error) {
	return c.runOn(ctx, host, session.Request{Dir: "/", Argv: argv})
}

// query runs a short command as root on any container: for Slurm's tools, and for the lab's volume.
func (c *core) query(ctx context.Context, argv ...string) ([]byte, error) {
	return c.feed(ctx, nil, argv...)
}

// feed is query with input.
func (c *core) feed(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	desk, err := c.desk(ctx)
	if err != nil {
		return nil, err
	}
	return c.runOn(ctx, desk, session.Request{Dir: "/", Argv: argv, Stdin: stdin})
}

// script is the command line for a few lines of bash that may use the image's common.sh.
func script(lines string, arguments ...string) []string {
	return append([]string{"bash", "-c", ". " + scriptDir + "/common.sh; " + lines, "script"}, arguments...)
}

// readVolume reads a file of the lab's volume, also when every container is stopped.
func (c *core) readVolume(ctx context.Context, path string) ([]byte, error) {
	data, err := c.query(ctx, session.ReadCommand(path)...)
	if errors.Is(err, errAllStopped) {
		return copyOut(ctx, c.engine, c.blueprint().containerName(controllerHost), path)
	}
	return data, err
}

func copyOut(ctx context.Context, e *engine.Engine, container, path string) ([]byte, error) {
	stream, err := e.Archive(ctx, container, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}
