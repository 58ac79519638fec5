package autoscale

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// The log lies beside the controller's, so that the evidence has it.
const logPath = plan.Controller + "/autoscaler.log"

// A log holds its lines until the lab can be written to, since the lines that matter most are about a lab that cannot.
type log struct {
	mu      sync.Mutex
	waiting []string
	last    string
	// obstacle is what ended the last round, if anything did.
	obstacle string
}

// once adds a line, unless it repeats the last.
func (l *log) once(text string) {
	const mostWaiting = 1000
	l.mu.Lock()
	defer l.mu.Unlock()
	if text = strings.Join(strings.Fields(text), " "); text != l.last {
		l.last = text
		l.waiting = append(l.waiting[max(0, len(l.waiting)-mostWaiting):], time.Now().UTC().Format("[2006-01-02T15:04:05.000] ")+text+"\n")
	}
}

// outcome logs an obstacle when it first shows, and when it is gone.
func (l *log) outcome(err error) {
	switch {
	case err != nil && err.Error() != l.obstacle:
		l.obstacle = err.Error()
		l.once("held up: " + l.obstacle)
	case err == nil && l.obstacle != "":
		l.obstacle = ""
		l.once("at work again")
	}
}

func (l *log) flush(ctx context.Context, to *volume.Volume) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Second))
	defer cancel()
	if to.AppendLog(ctx, logPath, []byte(strings.Join(l.waiting, ""))) == nil {
		l.waiting = nil
	}
}
