package labtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
)

// idleLabs holds the labs of this process that wait for their next test.
type idleLabs struct {
	limiter limiter

	mu   sync.Mutex
	idle []idleLab
}

type idleLab struct {
	*lab.Cluster
	engine *engine.Engine
}

var labs idleLabs

// Main runs a package's tests, and then removes the labs that were kept for reuse. It returns the code for os.Exit.
// Without it they are removed a moment after the process has ended.
//
//	func TestMain(m *testing.M) { os.Exit(labtest.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	if err := labs.trim(0); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// take waits for its turn, and returns a lab that is reset or new.
func (p *idleLabs) take(ctx context.Context, test string, cfg lab.Config) (c *lab.Cluster, giveBack func(passed bool) error, err error) {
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
	leave, err := p.limiter.enter(ctx, test, limit)
	if err != nil {
		return nil, nil, err
	}
	if c, err = p.reuse(ctx, e, cfg); c == nil && err == nil {
		if err = p.trim(limit - p.limiter.taken()); err == nil {
			c, err = lab.Start(ctx, cfg)
		}
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	return c, func(passed bool) error {
		defer leave()
		// Only the janitor removes an idle lab, unless the tests use Main.
		if !janitor.Serving(e) {
			return errors.Join(c.Close(), p.trim(0))
		}
		if !passed || !resetCanUndo(c) {
			return c.Close()
		}
		p.put(idleLab{c, e})
		return nil
	}, nil
}

// reuse returns nil if no idle lab can take cfg.
func (p *idleLabs) reuse(ctx context.Context, e *engine.Engine, cfg lab.Config) (*lab.Cluster, error) {
	var unfit []*lab.Cluster
	for {
		candidate, found := p.remove(func(each idleLab) bool { return each.engine == e && !slices.Contains(unfit, each.Cluster) })
		if !found {
			return nil, nil
		}
		switch err := candidate.Reset(ctx, cfg); {
		case err == nil:
			return candidate.Cluster, nil
		case errors.Is(err, lab.ErrNeedsNewLab):
			unfit = append(unfit, candidate.Cluster)
			p.put(candidate)
		default:
			return nil, errors.Join(err, candidate.Close())
		}
	}
}

func (p *idleLabs) put(idle idleLab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idle)
}

func (p *idleLabs) remove(wanted func(idleLab) bool) (idleLab, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, wanted)
	if i < 0 {
		return idleLab{}, false
	}
	found := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return found, true
}

// trim removes the longest idle labs until at most keep are left.
func (p *idleLabs) trim(keep int) error {
	p.mu.Lock()
	extra := max(0, len(p.idle)-max(0, keep))
	doomed := slices.Clone(p.idle[:extra])
	p.idle = slices.Delete(p.idle, 0, extra)
	p.mu.Unlock()

	errs := make([]error, len(doomed))
	var all sync.WaitGroup
	for i, each := range doomed {
		all.Go(func() { errs[i] = each.Close() })
	}
	all.Wait()
	return errors.Join(errs...)
}

// resetCanUndo reports whether a lab is sure to hold nothing that Reset would leave for the next test.
// The lab's users, and the daemons that do not run as root, can write only to folders that Reset puts back.
// So the question is whether root, or another of the system's users, may have written elsewhere.
func resetCanUndo(c *lab.Cluster) bool {
	if len(c.Config().HostFolders) > 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(10*time.Second))
	defer cancel()
	// sudo logs to this file, and so does the lab when it is given a command or a script to run as such a user. Reset keeps it.
	if _, err := c.Login().Run(ctx, "test", "!", "-e", "/var/lib/slurmlab/root.log"); err != nil {
		return false
	}
	// A lab that the test chose to keep is no longer ours.
	all, _ := lab.List(ctx)
	return slices.ContainsFunc(all, func(each lab.Summary) bool { return each.Name == c.Name() && each.Owned })
}
