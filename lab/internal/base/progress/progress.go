// Package progress tells of the steps of a slow call, and gives its warnings.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Steps reports steps. The zero value reports nothing.
type Steps struct {
	to    io.Writer
	began time.Time
	// mu spares the caller's writer from being safe for concurrent use.
	mu *sync.Mutex
}

// To reports to a writer, which may be nil.
func To(to io.Writer) Steps { return Steps{to, time.Now(), new(sync.Mutex)} }

// Heard reports whether anybody reads the steps.
func (s Steps) Heard() bool { return s.to != nil }

// Step reports one, with the time since the call began.
func (s Steps) Step(format string, args ...any) {
	if s.to != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = fmt.Fprintf(s.to, "[%5.2fs] %s\n", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
	}
}

// Loud is for what must be seen even if no steps are.
func (s Steps) Loud() io.Writer {
	if s.to == nil {
		return os.Stderr
	}
	return s.to
}

// Warn gives each warning a line.
func (s Steps) Warn(warnings ...string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(s.Loud(), "slurmlab: warning:", warning)
	}
}
