package labtest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// mostLabs is how many labs this process runs at once. A lab mostly waits, so several share a CPU.
func mostLabs(machine platform.Engine) (int, error) {
	const labsPerCPU, memoryPerLab = 4, 512 << 20
	text := os.Getenv("SLURMLAB_MAX_LABS")
	if text == "" {
		return max(1, min(labsPerCPU*machine.CPUs, int(machine.Memory/memoryPerLab), 32)), nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 {
		return 0, fmt.Errorf("SLURMLAB_MAX_LABS=%q is not a number above 0", text)
	}
	return limit, nil
}

// A limiter bounds how many tests hold a lab. The bound gives way rather than deadlock:
//   - a test that holds a place, or whose parent does, gets another at once;
//   - when no place has changed hands for a while, one more test is let in, since the holders may be
//     waiting for it. (A test that calls t.Parallel after New waits for every serial test.)
type limiter struct {
	// patience is how long that while is. Zero means the default.
	patience time.Duration

	mu      sync.Mutex
	holders []string
	// changed is closed, and replaced, when a place is taken or left.
	changed chan struct{}
}

func (p *limiter) enter(ctx context.Context, test string, limit int) (leave func(), err error) {
	patience := p.patience
	if patience == 0 {
		patience = local.Stretch(20 * time.Second)
	}
	var stalled chan struct{}
	for {
		changed, entered := p.try(test, limit, stalled)
		if entered {
			return func() { p.leave(test) }, nil
		}
		select {
		case <-changed:
		case <-time.After(patience):
			stalled = changed
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for one of the %d places for a lab (SLURMLAB_MAX_LABS): %w", limit, context.Cause(ctx))
		}
	}
}

// try takes a place, or else returns the channel to wait on. stalled is one that was waited on in vain.
func (p *limiter) try(test string, limit int, stalled chan struct{}) (changed chan struct{}, entered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	holds := slices.ContainsFunc(p.holders, func(holder string) bool { return strings.HasPrefix(test+"/", holder+"/") })
	if len(p.holders) >= limit && !holds && stalled != p.changed {
		return p.changed, false
	}
	p.holders = append(p.holders, test)
	p.announce()
	return nil, true
}

func (p *limiter) leave(test string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.holders, test)
	p.holders = slices.Delete(p.holders, i, i+1)
	p.announce()
}

func (p *limiter) announce() {
	if p.changed != nil {
		close(p.changed)
	}
	p.changed = make(chan struct{})
}

func (p *limiter) taken() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.holders)
}
