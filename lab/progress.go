package lab

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress reports the steps of a slow call. The zero value reports nothing.
type progress struct {
	to    io.Writer
	began time.Time
	// mu spares the caller's writer from being safe for concurrent use.
	mu *sync.Mutex
}

func newProgress(to io.Writer) progress { return progress{to, time.Now(), new(sync.Mutex)} }

func (p progress) step(format string, args ...any) {
	if p.to != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, _ = fmt.Fprintf(p.to, "[%5.2fs] %s\n", time.Since(p.began).Seconds(), fmt.Sprintf(format, args...))
	}
}

func orStderr(w io.Writer) io.Writer {
	if w == nil {
		return os.Stderr
	}
	return w
}
