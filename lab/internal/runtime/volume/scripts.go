package volume

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// These scripts travel with each call, and are not part of the image, so that a lab with an older image has them too.
//
//go:embed scripts
var scripts embed.FS

// commandLine runs the script of that name, less its comments.
func commandLine(name string, arguments ...string) []string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err)
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool { return strings.HasPrefix(line, "#") })
	return append([]string{"bash", "-c", strings.Join(lines, ""), name}, arguments...)
}

// script runs one on any host.
func (s *Volume) script(ctx context.Context, stdin []byte, name string, arguments ...string) ([]byte, error) {
	out, err := s.hosts.Query(ctx, stdin, commandLine(name, arguments...)...)
	return out, named(err)
}

// scriptOn runs one on a given host.
func (s *Volume) scriptOn(ctx context.Context, host, name string, arguments ...string) ([]byte, error) {
	out, err := s.hosts.RootOn(ctx, host, commandLine(name, arguments...)...)
	return out, named(err)
}

// named puts a script's name in its error, in place of its text.
func named(err error) error {
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok {
		exit.Argv = exit.Argv[3:]
	}
	return err
}

// WriteFileCommand writes its input to a file, as the user who runs it. mode is in octal.
func WriteFileCommand(path, mode string) []string { return commandLine("write-file", path, mode) }

func copyCommand(name string, arguments ...string) []string {
	argv := commandLine(name, arguments...)
	argv[2] = commandLine("stages")[2] + argv[2]
	return argv
}

// CopyOutCommand writes a file or folder as a tar archive, as the user who runs it. Its members begin with "item".
func CopyOutCommand(path string) []string { return copyCommand("copy-out", path) }

// CopyInCommand takes such an archive, with a last member "whole", to target, or to name in it if that is a folder.
func CopyInCommand(target, name string) []string { return copyCommand("copy-in", target, name) }

// ListLogsCommand names the logs, for root on any host.
func ListLogsCommand() []string { return commandLine("list-logs") }

// ReadLogCommand prints a part of a file that ListLogsCommand named, and then a dot.
func ReadLogCommand(path string, offset, count int) []string {
	return commandLine("read-log", path, strconv.Itoa(offset), strconv.Itoa(count))
}

// LoginReadyCommand succeeds on a host that can submit jobs.
func LoginReadyCommand() []string { return commandLine("login-ready") }
