// Package follow prints a lab's logs as they grow. It polls the lab's volume through any host that runs,
// since a tail in the lab would end with its host, and at every Reset.
package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

const interval = 250 * time.Millisecond

// A Reader prints what is new in some of a lab's logs.
type Reader struct {
	cluster *lab.Cluster
	choice  Choice
	out     io.Writer
	// through is the host that last answered.
	through string
	seen    map[string]*position
}

// New returns a Reader that has printed nothing yet.
func New(c *lab.Cluster, choice Choice, out io.Writer) *Reader {
	return &Reader{cluster: c, choice: choice, out: out, seen: map[string]*position{}}
}

// A writeError is the output's, and not the lab's.
type writeError struct{ error }

// Print prints what is new, and reports whether the lab has any such log.
// An unfinished line is printed only if this is the last call.
func (r *Reader) Print(ctx context.Context, last bool) (found bool, err error) {
	listing, err := r.run(ctx, volume.ListLogsCommand())
	if err != nil {
		return false, err
	}
	files := r.choice.pick(listing)
	for _, f := range files {
		if r.seen[f.path] == nil {
			r.seen[f.path] = new(position)
		}
		at := r.seen[f.path]
		if at.stamp == f.stamp {
			continue
		}
		if err := r.printFile(ctx, f, at, last); err != nil {
			return true, err
		}
		at.stamp = f.stamp
	}
	return len(files) > 0, nil
}

// Follow prints until ctx ends, or the lab is removed, which is no error.
func (r *Reader) Follow(ctx context.Context, warnings io.Writer) error {
	answered, warned := time.Now(), false
	for poll.Pause(ctx, interval); ctx.Err() == nil; poll.Pause(ctx, interval) {
		_, err := r.Print(ctx, false)
		switch _, ofOutput := errors.AsType[writeError](err); {
		case err == nil:
			answered, warned = time.Now(), false
		case errors.Is(err, lab.ErrNoLab):
			return nil
		case ofOutput:
			return err
		case !warned && time.Since(answered) > local.Stretch(10*time.Second):
			// Any sooner, it may be a Reset or a restart.
			_, _ = fmt.Fprintf(warnings, "slurmlab: waiting for the lab: %v\n", err)
			warned = true
		}
	}
	return ctx.Err()
}

func (r *Reader) printFile(ctx context.Context, f file, at *position, last bool) error {
	read := func(offset int) (string, error) {
		text, err := r.run(ctx, volume.ReadLogCommand(f.path, offset, partSize))
		return strings.TrimSuffix(text, "."), err
	}
	if f.isDeath {
		// It has what a daemon said before it could open its log.
		note, err := read(0)
		if death, whole := volume.ParseDeath(f.host+"."+f.name, note); whole {
			return r.write(f, death.Title()+message.Indented(death.Log)+"\n")
		}
		return err
	}
	for more := true; more; {
		part, err := read(at.start())
		if err != nil {
			return err
		}
		var lines string
		lines, more = at.advance(part, last)
		if err := r.write(f, lines); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) write(f file, lines string) error {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		if r.choice.Labelled {
			text.WriteString(f.host + " " + f.name + ": ")
		}
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	if _, err := io.WriteString(r.out, text.String()); err != nil {
		return writeError{err}
	}
	return nil
}

func (r *Reader) run(ctx context.Context, argv []string) (string, error) {
	// A host that is paused meanwhile never answers.
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	if r.through == "" {
		hosts, err := r.cluster.Containers(ctx)
		if err != nil {
			return "", err
		}
		if len(hosts) == 0 {
			return "", lab.ErrNoLab
		}
		i := slices.IndexFunc(hosts, func(h lab.ContainerInfo) bool { return h.State == lab.ContainerRunning })
		if i < 0 {
			return "", errors.New("no container of the lab is running; `slurmlab logs --out DIR` works even so")
		}
		r.through = hosts[i].Name
	}
	out, err := r.cluster.As("root").Container(r.through).Run(ctx, argv[0], argv[1:]...)
	if err != nil {
		r.through = ""
		return "", fmt.Errorf("read the logs: %w", err)
	}
	return out, nil
}
