package scripttest

import (
	"context"
	"fmt"
	"time"
)

// A timeLimit gives a script's commands their context.
type timeLimit struct {
	ctx, parent context.Context
	cancel      context.CancelFunc
	passed      error
}

func newTimeLimit(parent context.Context, limit time.Duration) *timeLimit {
	l := &timeLimit{parent: parent, passed: fmt.Errorf("the script has run for %s (see --timeout)", limit)}
	l.ctx, l.cancel = context.WithTimeoutCause(parent, limit, l.passed)
	return l
}

// untimed does not count the time of some work that has limits of its own.
func (l *timeLimit) untimed(work func(context.Context) error) error {
	deadline, _ := l.ctx.Deadline()
	left := time.Until(deadline)
	l.release()
	err := work(l.parent)
	l.ctx, l.cancel = context.WithTimeoutCause(l.parent, left, l.passed)
	return err
}

func (l *timeLimit) release() { l.cancel() }
