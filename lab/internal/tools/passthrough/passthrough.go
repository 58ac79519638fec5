// Package passthrough runs a command in a lab as if it ran here: streams, signals, the terminal and the exit code pass through.
package passthrough

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
)

// An ExitCode ends the program with that code and no further message.
type ExitCode int

func (e ExitCode) Error() string { return "exit code " + strconv.Itoa(int(e)) }

// Run runs a command, with no terminal unless an adjustment gives it one. A nonzero exit is an ExitCode.
func Run(ctx context.Context, on *lab.Container, argv []string, adjustments ...func(*lab.Cmd)) error {
	signals := make(chan os.Signal, 8)
	// With SIGPIPE caught, a closed output is a failed write, which ends the command instead of orphaning it.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGWINCH, syscall.SIGPIPE, syscall.SIGUSR1, syscall.SIGUSR2)
	if !signal.Ignored(syscall.SIGHUP) { // as nohup has it
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	defer shutdown.Hold()()
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on, what Ctrl-C means is for the command to say.
	ctx, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)

	command := on.Command(ctx, argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, cancellableWriter{ctx, os.Stdout}, cancellableWriter{ctx, os.Stderr}
	for _, adjust := range adjustments {
		adjust(command)
	}
	if err := command.Start(); err != nil {
		return err
	}
	fitTerminal(command)
	finished := make(chan error, 1)
	go func() { finished <- command.Wait() }()
	for {
		select {
		case err := <-finished:
			return asExitCode(ctx, err)
		case caught := <-signals:
			switch number := caught.(syscall.Signal); number {
			case syscall.SIGWINCH:
				fitTerminal(command)
			case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2:
				// Aside, so that SIGTERM still gets through when the container hangs. The command may have just ended.
				go func() { _ = command.Signal(cmp.Or(linuxNumbers[number], number)) }()
			case syscall.SIGTERM, syscall.SIGHUP:
				end(KilledBy(number))
			}
		}
	}
}

// linuxNumbers are those that differ on macOS.
var linuxNumbers = map[syscall.Signal]syscall.Signal{syscall.SIGUSR1: 10, syscall.SIGUSR2: 12}

func asExitCode(ctx context.Context, err error) error {
	if exit, ok := errors.AsType[*lab.ExitError](err); ok && ctx.Err() == nil {
		return ExitCode(exit.Code)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, syscall.EPIPE):
		return KilledBy(syscall.SIGPIPE)
	}
	return err
}

// KilledBy is the exit code of a process that a signal ended.
func KilledBy(number syscall.Signal) ExitCode { return ExitCode(128 + int(number)) }

// A cancellableWriter gives up when its context ends, also on a pipe that nobody reads.
type cancellableWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w cancellableWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	var written int
	finished := make(chan error, 1)
	go func(data []byte) {
		var err error
		written, err = w.to.Write(data)
		finished <- err
	}(bytes.Clone(data))
	select {
	case err := <-finished:
		return written, err
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}
