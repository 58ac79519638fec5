package volume

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// commandLine runs a verb of the image's "call".
func commandLine(verb string, arguments ...string) []string {
	return append([]string{plan.ScriptDir + "/call", verb}, arguments...)
}

// script runs one on any host.
func (s *Volume) script(ctx context.Context, stdin []byte, name string, arguments ...string) ([]byte, error) {
	out, err := s.hosts.Query(ctx, stdin, commandLine(name, arguments...)...)
	return out, s.explain(err)
}

// scriptOn runs one on a given host.
func (s *Volume) scriptOn(ctx context.Context, host, name string, arguments ...string) ([]byte, error) {
	out, err := s.hosts.RootOn(ctx, host, commandLine(name, arguments...)...)
	return out, s.explain(err)
}

// lacksScript is true of the answer of a container that is yet to be migrated.
func lacksScript(err error) bool {
	exit, ok := errors.AsType[*hosts.ExitError](err)
	return ok && exit.Code == 127
}

func (s *Volume) explain(err error) error {
	if lacksScript(err) {
		return cmp.Or(s.LastPlan().CheckCurrent(), err)
	}
	return err
}

// WriteFileCommand writes its input to a file, as the user who runs it. mode is in octal.
func WriteFileCommand(path, mode string) []string { return commandLine("write-file", path, mode) }

// CopyOutCommand writes a file or folder as a tar archive, as the user who runs it. Its members begin with "item".
func CopyOutCommand(path string) []string { return commandLine("copy-out", path) }

// CopyInCommand takes such an archive, with a last member "whole", to target, or to name in it if that is a folder.
func CopyInCommand(target, name string) []string { return commandLine("copy-in", target, name) }

// ListLogsCommand names the logs, for root on any host.
func ListLogsCommand() []string { return commandLine("list-logs") }

// ReadLogCommand prints a part of a file that ListLogsCommand named, and then a dot.
func ReadLogCommand(path string, offset, count int) []string {
	return commandLine("read-log", path, strconv.Itoa(offset), strconv.Itoa(count))
}

// LoginReadyCommand succeeds on a host that can submit jobs.
func LoginReadyCommand() []string { return commandLine("login-ready") }
