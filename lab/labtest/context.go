package labtest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// Context returns the context for a test's calls. It ends shortly before go test's own deadline, so that a wait
// can still explain itself and evidence can be saved. It also ends when a daemon of the test's lab dies unasked.
// Unlike t.Context, it lasts through the cleanups that are registered after [New].
func Context(t testing.TB) context.Context { return scopeOf(t).ctx }

// A scope is the lifetime of one test.
type scope struct {
	name   string
	ctx    context.Context
	cancel context.CancelCauseFunc
}

var (
	scopesMu sync.Mutex
	scopes   = map[testing.TB]*scope{}
)

var errNearDeadline = errors.New("go test's -timeout is near")

func scopeOf(t testing.TB) *scope {
	scopesMu.Lock()
	defer scopesMu.Unlock()
	if s := scopes[t]; s != nil {
		return s
	}
	parent := &scope{ctx: context.Background()}
	for _, s := range scopes {
		if strings.HasPrefix(t.Name(), s.name+"/") && len(s.name) > len(parent.name) {
			parent = s
		}
	}
	ctx, release := parent.ctx, func() {}
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, set := timed.Deadline(); set {
			reserve := min(local.Stretch(20*time.Second), deadline.Sub(processStart)/3)
			ctx, release = context.WithDeadlineCause(ctx, deadline.Add(-reserve), errNearDeadline)
		}
	}
	s := &scope{name: t.Name()}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	scopes[t] = s
	t.Cleanup(func() {
		s.cancel(nil)
		release()
		scopesMu.Lock()
		defer scopesMu.Unlock()
		delete(scopes, t)
	})
	return s
}

var processStart = time.Now()
