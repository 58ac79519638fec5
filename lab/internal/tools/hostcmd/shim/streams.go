package shim

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
)

// streams are this process's own, as the client in the lab is to have them.
type streams struct {
	server *frames.Sender
	input  *input
	// kinds are those of stdin, stdout and stderr, in the attendant's words.
	kinds [3]string
	// terminal is the one that gets the output of the client's, or nil.
	terminal *os.File
	// raw is set if the client's terminal is to get every key. Otherwise this one is left as it is, and gives lines.
	raw    bool
	before *term.State

	asTyped *strings.Replacer
	outputs map[string]*output
	writing sync.WaitGroup
}

// An output is written aside, since its reader may be slow or away.
type output struct {
	// last is closed when the newest piece has been written.
	last chan struct{}
	err  error
}

func openStreams(argv []string, server *frames.Sender, asTyped *strings.Replacer) *streams {
	s := &streams{server: server, kinds: [3]string{"pipe", "pipe", "pipe"}, asTyped: asTyped, outputs: map[string]*output{}}
	for _, number := range []int{unix.Stdin, unix.Stderr, unix.Stdout} {
		if term.IsTerminal(number) {
			s.kinds[number], s.terminal = "terminal", []*os.File{os.Stdin, os.Stdout, os.Stderr}[number]
		}
	}
	s.input = openInput(server, s.kinds[0] == "terminal", readsInput(argv))
	if s.kinds[0] == "pipe" && s.input.peek == nil {
		s.kinds[0] = "none"
	}
	// One pipe keeps their order.
	if s.kinds[1] == "pipe" && sameFile(os.Stdout, os.Stderr) {
		s.kinds[2] = "stdout"
	}
	s.raw = s.kinds[0] == "terminal" && s.kinds[1] == "terminal" && takesKeys(argv) && inForeground()
	return s
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// inForeground is also true of a terminal that does not control this process.
func inForeground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}

func (s *streams) settings() []string {
	all := []string{"stdin", s.kinds[0], "stdout", s.kinds[1], "stderr", s.kinds[2]}
	if s.raw {
		all = append(all, "raw", "1")
	}
	columns, rows := s.size()
	return append(all, "columns", columns, "rows", rows)
}

func (s *streams) size() (columns, rows string) {
	var width, height int
	for number, kind := range slices.Backward(s.kinds[:]) {
		if kind == "terminal" {
			width, height, _ = term.GetSize(number)
		}
	}
	return strconv.Itoa(width), strconv.Itoa(height)
}

// resize reports whether there is a terminal, which then tells the client by itself.
func (s *streams) resize() bool {
	if s.terminal != nil {
		columns, rows := s.size()
		s.server.Send("resize", columns, rows)
	}
	return s.terminal != nil
}

func (s *streams) start() {
	s.resume()
	go s.input.pass()
}

// resume takes the terminal, if the client is to have it.
func (s *streams) resume() {
	if s.raw && s.before == nil && inForeground() {
		s.before, _ = term.MakeRaw(unix.Stdin) // If it has gone, so will this process.
	}
	s.resize()
}

// restore gives the terminal back. s may be nil.
func (s *streams) restore() {
	if s != nil && s.before != nil {
		_ = term.Restore(unix.Stdin, s.before)
		s.before = nil
	}
}

func (s *streams) write(name, data string) {
	to := map[string]*os.File{"stdout": os.Stdout, "stderr": os.Stderr, "terminal": s.terminal}[name]
	if s.outputs[name] == nil {
		s.outputs[name] = new(output)
	}
	out, done := s.outputs[name], make(chan struct{})
	previous := out.last
	out.last = done
	s.writing.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if out.err != nil {
			return
		}
		if _, out.err = to.WriteString(s.asTyped.Replace(data)); out.err != nil {
			s.server.Send("close", name)
		} else {
			s.server.Send("took", name)
		}
	})
}

// flush gives, once all output is written, the errors that lost some. A reader that has left is none.
func (s *streams) flush() <-chan error {
	flushed := make(chan error, 1)
	go func() {
		s.writing.Wait()
		var all error
		for _, out := range s.outputs {
			if out.err != nil && !errors.Is(out.err, syscall.EPIPE) {
				all = errors.Join(all, fmt.Errorf("output was lost: %w", out.err))
			}
		}
		flushed <- all
	}()
	return flushed
}
