package labtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/tools/spare"
)

// idleLabs holds the labs of this process that wait for their next test.
type idleLabs struct {
	limiter limiter

	mu    sync.Mutex
	pools map[*engine.Engine]*spare.Pool
	// last is the key of the Config that a test last asked for, or nil before the first.
	last *string
}

var labs = idleLabs{pools: map[*engine.Engine]*spare.Pool{}}

// Main runs a package's tests, and then removes the labs that were kept for reuse. It returns the code for os.Exit.
// Without it they are removed a moment after the process has ended.
//
//	func TestMain(m *testing.M) { os.Exit(labtest.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	for _, pool := range labs.pools {
		if err := pool.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	return code
}

// take waits for its turn, and returns a lab that is like new.
func (p *idleLabs) take(ctx context.Context, t testing.TB, cfg lab.Config) (c *lab.Cluster, giveBack func(passed bool) error, err error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	limit, err := mostLabs(e.Info)
	if err != nil {
		return nil, nil, err
	}
	// Before its turn, so that a long build holds up no other test.
	if _, err := lab.BuildImage(ctx, cfg); err != nil {
		return nil, nil, err
	}
	leave, err := p.limiter.enter(ctx, t.Name(), limit)
	if err != nil {
		return nil, nil, err
	}
	pool := p.poolOf(e)
	if c, err = pool.Take(ctx, cfg, limit-p.limiter.taken()); err != nil {
		leave()
		return nil, nil, err
	}
	_, isTimed := t.(*testing.B)
	// Only the janitor removes an idle lab, unless the tests use Main.
	if room := limit - p.limiter.taken(); p.likelyAgain(cfg) && room > 0 && !isTimed && janitor.Serving(e) {
		pool.Prepare(cfg, room)
	}
	return c, func(passed bool) error {
		defer leave()
		switch {
		case !janitor.Serving(e):
			return errors.Join(c.Close(), pool.Close())
		case !passed || len(cfg.HostFolders) > 0:
			return c.Close()
		}
		pool.Put(c)
		return nil
	}, nil
}

func (p *idleLabs) poolOf(e *engine.Engine) *spare.Pool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pools[e] == nil {
		p.pools[e] = new(spare.Pool)
	}
	return p.pools[e]
}

// likelyAgain guesses that the next test wants the same lab as this one, unless the one before wanted another.
// Folders of this machine are mostly the test's own, and go when it ends, so it takes two tests that share them.
func (p *idleLabs) likelyAgain(cfg lab.Config) bool {
	key := spare.Key(cfg)
	p.mu.Lock()
	defer p.mu.Unlock()
	again := len(cfg.HostFolders)+len(cfg.HostMounts) == 0
	if p.last != nil {
		again = *p.last == key
	}
	p.last = &key
	return again
}
