// Package background runs a task in a copy of the current program, so that it can outlive this process.
// That works for any importer's program, a test binary included, with nothing to install.
//
// The copy first runs the init functions of other packages, and one of those may fail or hang there,
// as when it takes a port or a lock that this process has. So a task says when it is up.
package background

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

const (
	taskVariable      = "SLURMLAB_BACKGROUND_TASK"
	argumentVariable  = "SLURMLAB_BACKGROUND_ARGUMENT"
	confirmDescriptor = 3
)

// A Process is a copy of this program that was started for a task.
type Process struct {
	command *exec.Cmd
	// up and ended are closed when the task has confirmed, and when the process has ended.
	up, ended chan struct{}
	// ending describes how it ended.
	ending error
}

// Start runs the named task in a session of its own: Ctrl-C does not reach it, and it holds none of the caller's streams open.
// input may be nil. Start does not wait for the task to be up.
func Start(task, argument string, input io.Reader) (*Process, error) {
	p, err := start(task, argument, input)
	if err != nil {
		return nil, fmt.Errorf("start slurmlab's %s: %w", task, err)
	}
	return p, nil
}

func start(task, argument string, input io.Reader) (*Process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Not a pipe, since writing to that would kill the task once this process has ended.
	output, err := namelessFile()
	if err != nil {
		return nil, err
	}
	confirmation, theirs, err := os.Pipe()
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	defer func() { _ = theirs.Close() }()

	command := exec.Command(program)
	command.Args = []string{"slurmlab-" + task}
	command.Env = append(os.Environ(), taskVariable+"="+task, argumentVariable+"="+argument)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Stdin, command.Stdout, command.Stderr, command.ExtraFiles = input, output, output, []*os.File{theirs}
	if err := command.Start(); err != nil {
		_, _ = output.Close(), confirmation.Close()
		return nil, err
	}
	p := &Process{command: command, up: make(chan struct{}), ended: make(chan struct{})}
	go p.watch(confirmation, output)
	return p, nil
}

func namelessFile() (*os.File, error) {
	folder, err := local.Dir(".")
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, "output-")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

func (p *Process) watch(confirmation, output *os.File) {
	defer close(p.ended)
	defer func() { _, _ = output.Close(), confirmation.Close() }()
	if n, _ := confirmation.Read(make([]byte, 1)); n > 0 {
		close(p.up)
	}
	_ = p.command.Wait()
	said, _ := io.ReadAll(io.NewSectionReader(output, 0, 1000))
	p.ending = fmt.Errorf("it ended (%s)", p.command.ProcessState)
	if text := strings.TrimSpace(string(said)); text != "" {
		p.ending = fmt.Errorf("%w, and printed:%s", p.ending, message.Indented(text))
	}
}

// AwaitUp returns nil when the task has called [Confirm], even if it has ended since.
func (p *Process) AwaitUp(ctx context.Context) error {
	select {
	case <-p.up:
	case <-p.ended:
	case <-ctx.Done():
	}
	switch {
	case isClosed(p.up):
		return nil
	case isClosed(p.ended):
		return p.ending
	}
	return fmt.Errorf("it has not answered: %w", ctx.Err())
}

// Serving reports whether the task is up, and has not ended.
func (p *Process) Serving() bool { return isClosed(p.up) && !isClosed(p.ended) }

// Wait waits for the process to end, and describes how it did. It never returns nil.
func (p *Process) Wait() error {
	<-p.ended
	return p.ending
}

// Kill ends the process, with whatever it has started.
func (p *Process) Kill() {
	if !isClosed(p.ended) {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Serve runs the task and exits, if this process was started for it. Call it from an init function.
func Serve(task string, run func(argument string) error) {
	if os.Getenv(taskVariable) != task {
		return
	}
	if err := run(os.Getenv(argumentVariable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Confirm is for a task, and tells the process that started it that it is up. Call it once.
func Confirm() {
	pipe := os.NewFile(confirmDescriptor, "confirmation")
	_, _ = pipe.WriteString("\n") // That process may have ended.
	_ = pipe.Close()
}
