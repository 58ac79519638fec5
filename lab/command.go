package lab

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/witness"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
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
	token     string
	process   *engine.Process
	running   context.Context // ends with the command
	err       error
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

func asExitError(err error) error {
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok {
		return &ExitError{Code: exit.Code, Stderr: exit.Stderr, host: exit.Host, argv: exit.Argv}
	}
	return err
}

// Command prepares a command. When ctx ends, so do the command and the processes that it started.
func (c *Container) Command(ctx context.Context, name string, args ...string) *Cmd {
	return &Cmd{ctx: ctx, container: c, argv: append([]string{name}, args...)}
}

// Run runs a short command and returns its standard output, less the newlines at its end.
// [Container.Command] is for one that needs input, streams or the background.
func (c *Container) Run(ctx context.Context, name string, args ...string) (string, error) {
	out, err := c.runWatched(ctx, nil, append([]string{name}, args...)...)
	return strings.TrimRight(string(out), "\n"), witness.Note(c.cluster.Name(), err)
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
	if c.running != nil {
		return errors.New("the command was started already")
	}
	for _, entry := range c.Env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("the environment entry %.80q is not NAME=value", entry)
		}
	}
	cluster := c.container.cluster
	c.token = randomID()
	argv := volume.EnterCommand(c.token, cluster.userName(), cmp.Or(c.Dir, config.SharedFolder), c.Env, c.argv)
	if err := cmp.Or(c.ctx.Err(), cluster.beforeCommand(c.ctx, c.argv)); err != nil {
		return err
	}
	// Not under c.ctx: a command that starts just as that ends must still be found and ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), local.Stretch(time.Minute))
	defer cancel()
	process, err := cluster.hosts.Exec(ctx, c.container.name, engine.ExecSpec{Command: argv, Stdin: c.Stdin != nil, Terminal: c.Terminal})
	if err != nil {
		return err
	}
	running, ended := context.WithCancel(context.Background())
	c.process, c.running = process, running
	inputErr := make(chan error, 1)
	if c.Stdin != nil {
		go c.copyInput(inputErr)
	}
	go func() {
		defer ended()
		defer process.Close()
		c.err = c.supervise()
		c.err = cmp.Or(cluster.afterCommand(c.ctx, c.argv), c.err)
		select {
		case err := <-inputErr:
			c.err = cmp.Or(c.err, err)
		default:
		}
	}()
	return nil
}

// copyInput reports only a failure to read: a command is free not to take all its input.
func (c *Cmd) copyInput(failed chan<- error) {
	defer func() { _ = c.process.CloseStdin() }()
	buffer := make([]byte, 32<<10)
	for {
		n, err := c.Stdin.Read(buffer)
		if _, refused := c.process.Write(buffer[:n]); refused != nil || errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			failed <- fmt.Errorf("read the command's input: %w", err)
			return
		}
	}
}

func (c *Cmd) supervise() error {
	var stderr tailBuffer
	copied := make(chan error, 1)
	go func() {
		copied <- c.process.CopyOutput(orDiscard(c.Stdout), io.MultiWriter(&stderr, orDiscard(c.Stderr)))
	}()
	var err error
	var code int
	select {
	case err = <-copied:
		if err == nil {
			code, err = c.process.ExitCode(c.ctx)
		}
		if err != nil {
			err = errors.Join(err, c.end())
		}
	case <-c.ctx.Done():
		err = errors.Join(c.ctx.Err(), c.end())
		<-copied //nolint:errcheck // The copy fails because end has closed its stream.
	}
	if err != nil {
		return fmt.Errorf("%s on %s: %w", message.Command(c.argv), c.container.name, err)
	}
	if code != 0 {
		return &ExitError{Code: code, Stderr: stderr.String(), host: c.container.name, argv: c.argv}
	}
	return nil
}

func (c *Cmd) end() error {
	defer c.process.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), local.Stretch(10*time.Second))
	defer cancel()
	if err := c.container.cluster.store.EndCommand(ctx, c.container.name, c.token); err != nil {
		return fmt.Errorf("it may still be running: %w", err)
	}
	return nil
}

var errNotStarted = errors.New("the command was not started")

// Wait waits for a started command. A nonzero exit is an [*ExitError].
func (c *Cmd) Wait() error {
	if c.running == nil {
		return errNotStarted
	}
	<-c.running.Done()
	return c.err
}

// Signal sends a signal to a started command. The number is Linux's.
// SIGINT and SIGQUIT reach its whole process group, as they do from a terminal.
// For a command that has ended, the error is [os.ErrProcessDone].
func (c *Cmd) Signal(signal syscall.Signal) error {
	if c.running == nil {
		return errNotStarted
	}
	if c.running.Err() != nil {
		return os.ErrProcessDone
	}
	if signal == syscall.SIGINT || signal == syscall.SIGQUIT {
		signal = -signal // Perl's kill takes that for the group.
	}
	// The script of an older image waits for ever for a command that a restart has ended.
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(c.running, cancel)()
	err := c.container.cluster.store.Signal(ctx, c.container.name, c.token, int(signal))
	if errors.Is(err, context.Canceled) && c.ctx.Err() == nil {
		return nil // The command ended meanwhile, most likely by this signal.
	}
	return err
}

// Resize sets the size of a started command's terminal.
func (c *Cmd) Resize(columns, rows int) error {
	if c.running == nil {
		return errNotStarted
	}
	return c.process.Resize(c.ctx, columns, rows)
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

// A tailBuffer keeps about the last 32 KiB written to it.
type tailBuffer struct{ kept bytes.Buffer }

func (b *tailBuffer) Write(data []byte) (int, error) {
	b.kept.Next(max(0, b.kept.Len()-32<<10))
	return b.kept.Write(data)
}

func (b *tailBuffer) String() string { return b.kept.String() }
