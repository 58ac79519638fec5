package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A Cmd is a command in a container, used like one of package os/exec. No shell reads its arguments.
type Cmd struct {
	// Dir is the working folder. The default is /shared.
	Dir string
	// Env adds "NAME=value" entries to the environment.
	Env []string
	// Stdin is the command's input. Nil means none.
	Stdin io.Reader
	// Stdout and Stderr receive its output. Nil discards it.
	Stdout, Stderr io.Writer
	// Terminal gives it a terminal, whose output all goes to Stdout.
	Terminal bool

	ctx       context.Context
	container *Container
	argv      []string
	started   *volume.Command
	// ended is closed when err is final.
	ended chan struct{}
	err   error
}

// An ExitError is a command's nonzero exit.
type ExitError struct {
	// Code is the exit code: 128 plus the number of a signal that ended the command, 127 if it was not found, and 126 if it could not be run.
	Code int
	// Stderr is the end of what the command wrote to its standard error.
	Stderr string

	host string
	argv []string
}

// Error names the command, and gives its exit code and the end of its standard error.
func (e *ExitError) Error() string {
	return (&hosts.ExitError{Host: e.host, Argv: e.argv, Code: e.Code, Stderr: e.Stderr}).Error()
}

// Command prepares a command. When ctx ends, so do the command and the processes that it started.
func (c *Container) Command(ctx context.Context, name string, args ...string) *Cmd {
	return &Cmd{ctx: ctx, container: c, argv: append([]string{name}, args...)}
}

// Run runs a short command and returns its standard output, less the newlines at its end.
// [Container.Command] is for one that needs input, streams or the background.
func (c *Container) Run(ctx context.Context, name string, args ...string) (string, error) {
	out, err := c.runWatched(ctx, nil, append([]string{name}, args...)...)
	return strings.TrimRight(string(out), "\n"), c.cluster.public(err)
}

// Run starts the command and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}

// Start starts the command and does not wait for it.
func (c *Cmd) Start() error {
	if c.started != nil {
		return errors.New("the command was started already")
	}
	for _, entry := range c.Env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("the environment entry %.80q is not NAME=value", entry)
		}
	}
	cluster := c.container.cluster
	if err := cluster.plan().CheckCurrent(); err != nil {
		return err
	}
	command := &volume.Command{
		Host: c.container.name, User: cluster.userName(), Dir: cmp.Or(c.Dir, config.SharedFolder), Env: c.Env, Argv: c.argv,
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Terminal: c.Terminal,
	}
	err := cluster.limits.Before(c.ctx, cluster.plan(), c.argv)
	if err == nil {
		err = command.Start(c.ctx, cluster.volume)
	}
	if err != nil {
		return cluster.public(err)
	}
	c.started, c.ended = command, make(chan struct{})
	go func() {
		defer close(c.ended)
		err := command.Wait()
		c.err = cmp.Or(cluster.limits.After(c.ctx, cluster.plan(), c.argv), err)
	}()
	return nil
}

var errNotStarted = errors.New("the command was not started")

// Wait waits for a started command. A nonzero exit is an [*ExitError].
func (c *Cmd) Wait() error {
	if c.started == nil {
		return errNotStarted
	}
	<-c.ended
	return c.container.cluster.public(c.err)
}

// Signal sends a signal to a started command. The number is Linux's.
// SIGINT and SIGQUIT reach its whole process group, as they do from a terminal.
// For a command that has ended, the error is [os.ErrProcessDone].
func (c *Cmd) Signal(signal syscall.Signal) error {
	if c.started == nil {
		return errNotStarted
	}
	return c.container.cluster.public(c.started.Signal(signal))
}

// Resize sets the size of a started command's terminal.
func (c *Cmd) Resize(columns, rows int) error {
	if c.started == nil {
		return errNotStarted
	}
	return c.started.Resize(columns, rows)
}
