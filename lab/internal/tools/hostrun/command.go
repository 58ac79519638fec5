package hostrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

// A Command is a program of this machine.
type Command struct {
	Argv []string
	// Env is added to its environment.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Notes gets what slurmlab has to say. It may be nil.
	Notes io.Writer
	// Wait is how long its jobs may go on after it has succeeded.
	Wait time.Duration
	// Foreground passes this process's signals on to it, and lets it outlive the context.
	// Otherwise it has a process group of its own, which is killed when it, the context or this process ends.
	Foreground bool
	// Limit, if set, is when it is killed as hung.
	Limit time.Duration
	// Hook, if set, is around each of its calls to Slurm.
	Hook hostcmd.Hook
	// Ended, if set, is called between its end and the wait.
	Ended func()
}

func (c Command) say(format string, args ...any) {
	if c.Notes != nil {
		_, _ = fmt.Fprintf(c.Notes, "slurmlab: "+format+"\n", args...)
	}
}

// execute returns an error only for a command that did not run.
func (l *Login) execute(ctx context.Context, c Command, commands *hostcmd.Server) (code int, stopped bool, err error) {
	signals, done := make(chan os.Signal, 8), ctx.Done()
	if c.Foreground {
		done = nil
		for _, each := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
			if !signal.Ignored(each) { // as nohup has it
				signal.Notify(signals, each)
			}
		}
		defer signal.Stop(signals)
	}
	if err := ctx.Err(); err != nil {
		return LabFailed, false, err
	}
	process := l.process(c, commands)
	if err := process.Start(); err != nil {
		return cannotStart, false, err
	}
	killGroup := func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) } // It may be empty.
	if !c.Foreground {
		defer killGroup()
		defer killWithThisProcess(process.Process.Pid)()
	}
	var overdue <-chan time.Time
	if c.Limit > 0 {
		overdue = time.After(c.Limit)
	}
	finished := make(chan error, 1)
	go func() { finished <- process.Wait() }()
	for {
		select {
		case <-done:
			done, stopped = nil, true
			killGroup()
		case <-overdue:
			stopped = true
			_ = process.Process.Kill() // It may have just ended.
		case caught := <-signals:
			// A terminal has sent its Ctrl-C to the command as well, and srun takes two for an order to abort.
			if fromKeyboard := caught == syscall.SIGINT || caught == syscall.SIGQUIT; !fromKeyboard || !inForeground() {
				_ = process.Process.Signal(caught) // It may have just ended.
			}
		case err := <-finished:
			if process.ProcessState == nil {
				return LabFailed, stopped, err
			}
			if status := process.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), stopped, nil
			}
			return process.ProcessState.ExitCode(), stopped, nil
		}
	}
}

// killWithThisProcess is for a kill -9, after which a tool that retries would go on for ever. No signal to our group reaches its own.
func killWithThisProcess(group int) (release func()) {
	watcher := exec.Command("/bin/sh", "-c", `read -r line; kill -s KILL -- "-$0"`, strconv.Itoa(group))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {} // Every other end still kills the group.
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}

func (l *Login) process(c Command, commands *hostcmd.Server) *exec.Cmd {
	program := c.Argv[0]
	if slices.Contains(hostcmd.Names(), program) {
		program = filepath.Join(commands.Bin(), program)
	}
	process := exec.Command(program, c.Argv[1:]...)
	if errors.Is(process.Err, exec.ErrDot) {
		process.Err = nil // A shell would run it too.
	}
	process.Env = commands.Environment(os.Environ())
	if !l.stays {
		process.Dir = l.work
		process.Env = append(process.Env, "PWD="+process.Dir, "TMPDIR="+l.tmp())
	}
	process.Env = append(process.Env, c.Env...)
	process.Stdin, process.Stdout, process.Stderr = c.Stdin, c.Stdout, c.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: !c.Foreground}
	// What it leaves in the background may hold its output open.
	process.WaitDelay = local.Stretch(time.Second)
	return process
}

func inForeground() bool {
	for stream := range 3 {
		if group, err := unix.IoctlGetInt(stream, unix.TIOCGPGRP); err == nil {
			return group == syscall.Getpgrp()
		}
	}
	return false
}
