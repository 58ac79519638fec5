// Package background runs a task in a copy of the current program, so that it can outlive this process.
// That works for any importer's program, a test binary included, with nothing to install.
package background

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

const (
	taskVariable     = "SLURMLAB_BACKGROUND_TASK"
	argumentVariable = "SLURMLAB_BACKGROUND_ARGUMENT"
)

// Command prepares a copy of this program that runs the named task, in a session of its own:
// Ctrl-C does not reach it, and it holds none of the caller's streams open.
func Command(task, argument string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("start slurmlab's %s: %w", task, err)
	}
	command := exec.Command(program)
	command.Args = []string{"slurmlab-" + task}
	command.Env = append(os.Environ(), taskVariable+"="+task, argumentVariable+"="+argument)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command, nil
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
