// Package transfer copies files and folders between this machine and a host of a lab, as tar archives through a command.
//
// A target that is a folder gets the source under its own name, as with cp -R. Nothing is put in place until all has arrived.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/base/userfiles"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// item is the source's name in an archive.
const item = "item"

// A Place is a path on a host of the lab or, with no Host, on this machine.
type Place struct{ Host, Path string }

// ParsePlace reads HOST:PATH. As with scp, a colon after a slash is part of a name.
func ParsePlace(text string) Place {
	if host, name, found := strings.Cut(text, ":"); found && host != "" && !strings.Contains(host, "/") {
		return Place{host, name}
	}
	return Place{Path: text}
}

// nameOf is what a source is called in a target folder. It is "." for one that gives only its contents.
func nameOf(source string) string {
	if name := path.Base(source); name != ".." && name != "/" {
		return name
	}
	return "."
}

// ToLab copies a file or folder of this machine. The copy belongs to the container's user.
func ToLab(ctx context.Context, source string, to *lab.Container, target string) error {
	defer shutdown.Hold()()
	userfiles.ClearKilledCopies()
	members, err := list(source)
	if err != nil {
		return err
	}
	if target, err = inLab(ctx, to, target); err != nil {
		return err
	}
	archive, writer := io.Pipe()
	defer func() { _ = archive.Close() }()
	written := make(chan error, 1)
	go func() {
		written <- writeArchive(writer, members)
		_ = writer.Close()
	}()
	argv := volume.CopyInCommand(target, nameOf(source))
	command := to.Command(ctx, argv[0], argv[1:]...)
	command.Stdin = archive
	err = command.Run()
	_ = archive.Close()
	if own := <-written; own != nil && !errors.Is(own, io.ErrClosedPipe) {
		return own
	}
	return explain(ctx, err, "copy to", to, target)
}

// FromLab copies a file or folder that the container's user can read.
func FromLab(ctx context.Context, from *lab.Container, source, target string, warnings io.Writer) error {
	defer shutdown.Hold()()
	userfiles.ClearKilledCopies()
	source, err := inLab(ctx, from, source)
	if err != nil {
		return err
	}
	arrived, err := newArrival(target, nameOf(source))
	if err != nil {
		return err
	}
	defer arrived.End()
	archive, writer := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := arrived.read(archive)
		if err == nil {
			_, err = io.Copy(io.Discard, archive) // tar pads its output
		}
		_ = archive.CloseWithError(err)
		read <- err
	}()
	argv := volume.CopyOutCommand(source)
	command := from.Command(ctx, argv[0], argv[1:]...)
	var said strings.Builder
	command.Stdout, command.Stderr = writer, &said
	err = command.Run()
	_ = writer.Close()
	if own := <-read; own != nil && (err == nil || errors.Is(err, own)) {
		return fmt.Errorf("copy from %s:%s: %w", from.Name(), source, own)
	}
	if err != nil {
		return explain(ctx, err, "copy from", from, source)
	}
	_, _ = io.WriteString(warnings, said.String())
	return arrived.put(ctx)
}

// inLab reads a leading ~, which no shell has seen. A relative path starts at /shared, as the commands do.
func inLab(ctx context.Context, on *lab.Container, name string) (string, error) {
	if name == "" {
		return ".", nil
	}
	if !homepath.Is(name) {
		return name, nil
	}
	home, err := on.Run(ctx, "printenv", "HOME")
	return home + name[1:], err
}

// explain keeps the script's text out of its error.
func explain(ctx context.Context, err error, action string, on *lab.Container, name string) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	exit, exited := errors.AsType[*lab.ExitError](err)
	if !exited {
		return fmt.Errorf("%s %s:%s: %w", action, on.Name(), name, err)
	}
	cause := message.LastLines(exit.Stderr, 10)
	if cause == "" {
		cause = fmt.Sprint("it ended with exit code ", exit.Code)
	}
	if strings.Contains(cause, "Permission denied") || strings.Contains(cause, "Operation not permitted") {
		cause += "; --user root may do it"
	}
	return fmt.Errorf("%s %s:%s: %s", action, on.Name(), name, cause)
}
