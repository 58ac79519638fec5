// Package spare keeps labs between tests, and makes one ready for the next test while this one runs.
package spare

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/slurmlab/slurmlab/lab"
)

// A Pool holds the labs of one engine that no test is using. The zero value is empty.
type Pool struct {
	mu   sync.Mutex
	idle []*idleLab

	removals sync.WaitGroup
	// failures are those of removals that nobody waited for.
	failures error
}

type idleLab struct {
	// readyFor is the key of the Config that the lab is like new for. It is empty for a used lab.
	readyFor string
	// settled is closed when cluster is final. That is nil if the lab could not be made ready.
	settled chan struct{}
	cluster *lab.Cluster
	cancel  context.CancelFunc
}

func (l *idleLab) isSettled() bool {
	select {
	case <-l.settled:
		return true
	default:
		return false
	}
}

// Take returns a lab that is like new for cfg: one that was made ready, or else one that it resets or starts.
// Before a start it removes idle labs until at most keep are left.
func (p *Pool) Take(ctx context.Context, cfg lab.Config, keep int) (*lab.Cluster, error) {
	if key := Key(cfg); key != "" {
		if ready := p.remove(func(each *idleLab) bool { return each.readyFor == key }); ready != nil {
			select {
			case <-ready.settled:
			case <-ctx.Done():
				p.add(ready)
				return nil, context.Cause(ctx)
			}
			if c := ready.cluster; c != nil {
				if isStillReady(ctx, c) {
					return c, nil
				}
				p.Discard(c)
			}
		}
	}
	return p.resetOrStart(ctx, cfg, keep)
}

func (p *Pool) resetOrStart(ctx context.Context, cfg lab.Config, keep int) (*lab.Cluster, error) {
	var unfit []*idleLab
	for {
		// A lab that is ready is left for the test that it is ready for.
		used := p.remove(func(each *idleLab) bool { return each.readyFor == "" && !slices.Contains(unfit, each) })
		if used == nil {
			break
		}
		if !resetCanUndo(ctx, used.cluster) {
			p.Discard(used.cluster)
			continue
		}
		switch err := used.cluster.Reset(ctx, cfg); {
		case err == nil:
			return used.cluster, nil
		case errors.Is(err, lab.ErrNeedsNewLab):
			unfit = append(unfit, used)
			p.add(used)
		default:
			return nil, errors.Join(err, used.cluster.Close())
		}
	}
	if err := p.trim(keep); err != nil {
		return nil, err
	}
	return lab.Start(ctx, cfg)
}

// Prepare begins to make a lab ready for cfg, if such a lab can be made early. keep is as for Take.
// A failure is not reported: Take then does the work again.
func (p *Pool) Prepare(cfg lab.Config, keep int) {
	key := Key(cfg)
	p.mu.Lock()
	defer p.mu.Unlock()
	if key == "" || slices.ContainsFunc(p.idle, func(each *idleLab) bool { return each.readyFor == key }) {
		return
	}
	// One guess at a time: the lab of an earlier one is used for this.
	for _, each := range p.idle {
		if each.isSettled() {
			each.readyFor = ""
		}
	}
	p.idle = slices.DeleteFunc(p.idle, func(each *idleLab) bool { return each.readyFor == "" && each.cluster == nil })
	ctx, cancel := context.WithCancel(context.Background())
	next := &idleLab{readyFor: key, settled: make(chan struct{}), cancel: cancel}
	p.idle = append(p.idle, next)
	own := copyOf(cfg)
	go func() {
		defer cancel()
		defer close(next.settled)
		next.cluster, _ = p.resetOrStart(ctx, own, keep)
	}()
}

// Put takes back the lab of a test that passed. Whether it can serve again is asked later, so that the next test need not wait.
func (p *Pool) Put(c *lab.Cluster) {
	used := &idleLab{cluster: c, settled: make(chan struct{})}
	close(used.settled)
	p.add(used)
}

// Discard begins to remove a lab. Close waits for that.
func (p *Pool) Discard(c *lab.Cluster) {
	p.removals.Go(func() {
		err := c.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.failures = errors.Join(p.failures, err)
	})
}

// Close removes every lab of the pool.
func (p *Pool) Close() error {
	for each := p.remove(anyLab); each != nil; each = p.remove(anyLab) {
		if !each.isSettled() {
			each.cancel()
			<-each.settled
		}
		if each.cluster != nil {
			p.Discard(each.cluster)
		}
	}
	p.removals.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures
}

func anyLab(*idleLab) bool { return true }

func (p *Pool) add(l *idleLab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, l)
}

func (p *Pool) remove(wanted func(*idleLab) bool) *idleLab {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, wanted)
	if i < 0 {
		return nil
	}
	found := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return found
}

// trim removes the longest idle labs until at most keep are left, beside those that are being made ready.
func (p *Pool) trim(keep int) (err error) {
	for {
		oldest := p.remove(func(each *idleLab) bool { return len(p.idle) > keep && each.isSettled() })
		if oldest == nil {
			return err
		}
		if oldest.cluster != nil {
			err = errors.Join(err, oldest.cluster.Close())
		}
	}
}
