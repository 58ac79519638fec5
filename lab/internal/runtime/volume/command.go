package volume

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// A Command runs as a user, with streams of its own. lab.Cmd describes the fields.
type Command struct {
	Host, User, Dir string
	Env, Argv       []string
	Stdin           io.Reader
	Stdout, Stderr  io.Writer
	Terminal        bool

	ctx     context.Context
	hosts   *hosts.Set
	token   string // by which the image's "signal" finds it
	process *engine.Process
	running context.Context // ends with the command
	err     error
}

// Start starts the command in a lab. When ctx ends, so do the command and the processes that it started.
func (c *Command) Start(ctx context.Context, in *Volume) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.ctx, c.hosts, c.token = ctx, in.hosts, naming.RandomID()
	argv := slices.Concat([]string{plan.ScriptDir + "/enter", c.token, c.User, c.Dir}, c.Env, []string{"--"}, c.Argv)
	// A command that starts just as ctx ends must still be found and ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(time.Minute))
	defer cancel()
	process, err := c.hosts.Exec(ctx, c.Host, engine.ExecSpec{Command: argv, Stdin: c.Stdin != nil, Terminal: c.Terminal})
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
		select {
		case err := <-inputErr:
			c.err = cmp.Or(c.err, err)
		default:
		}
	}()
	return nil
}

// copyInput reports only a failure to read: a command is free not to take all its input.
func (c *Command) copyInput(failed chan<- error) {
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

func (c *Command) supervise() error {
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
		return fmt.Errorf("%s on %s: %w", message.Command(c.Argv), c.Host, err)
	}
	if code != 0 {
		return &hosts.ExitError{Code: code, Stderr: stderr.String(), Host: c.Host, Argv: c.Argv}
	}
	return nil
}

func (c *Command) end() error {
	defer c.process.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), local.Stretch(10*time.Second))
	defer cancel()
	if _, err := c.hosts.RootOn(ctx, c.Host, plan.ScriptDir+"/signal", c.token, "end"); err != nil {
		return fmt.Errorf("it may still be running: %w", hosts.WithoutExit(err))
	}
	return nil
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

// Wait waits for the command's end. A nonzero exit is a *hosts.ExitError.
func (c *Command) Wait() error {
	<-c.running.Done()
	return c.err
}

// Signal sends a signal by Linux's number. For a command that has ended, the error is os.ErrProcessDone.
func (c *Command) Signal(signal syscall.Signal) error {
	if c.running.Err() != nil {
		return os.ErrProcessDone
	}
	if signal == syscall.SIGINT || signal == syscall.SIGQUIT {
		signal = -signal // Perl's kill takes that for the group.
	}
	patience := fmt.Sprint(local.Stretch(10 * time.Second).Seconds())
	_, err := c.hosts.RootOn(c.ctx, c.Host, plan.ScriptDir+"/signal", c.token, strconv.Itoa(int(signal)), patience)
	const hasEnded = 3
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok && exit.Code == hasEnded {
		return os.ErrProcessDone
	}
	return err
}

// Resize sets the size of its terminal.
func (c *Command) Resize(columns, rows int) error { return c.process.Resize(c.ctx, columns, rows) }
