package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
)

// A Lease is a lock that is not waited for, and whose holder others can see. It ends with its process.
type Lease string

func (l Lease) path() (string, error) {
	dir, err := Dir("locks")
	return filepath.Join(dir, string(l)), err
}

// Take makes this process the holder, unless there is one. release may be called more than once.
func (l Lease) Take() (release func(), won bool, err error) {
	path, err := l.path()
	if err != nil {
		return nil, false, err
	}
	// Holder takes the lock too, for a moment.
	ctx, cancel := context.WithTimeout(context.Background(), Stretch(2*time.Second))
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("take the lock %s: %w", l, err)
	}
	release = sync.OnceFunc(func() { _ = lock.Close() })
	if err := os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		release()
		return nil, false, err
	}
	return release, true, nil
}

// Holder returns the ID of the process that holds the lease, if one does.
func (l Lease) Holder() (pid int, held bool) {
	path, err := l.path()
	if err != nil {
		return 0, false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryRLock(); free || err != nil {
		return 0, false
	}
	text, _ := os.ReadFile(path)
	pid, _ = strconv.Atoi(string(text))
	return pid, true
}

// AwaitFree waits until nobody holds the lease.
func (l Lease) AwaitFree(ctx context.Context) error {
	for pid, held := l.Holder(); held; pid, held = l.Holder() {
		if poll.Pause(ctx, 10*time.Millisecond); ctx.Err() != nil {
			return fmt.Errorf("the process %d has not ended: %w", pid, ctx.Err())
		}
	}
	return nil
}

// Remove removes the file of a lease that nobody will take again.
func (l Lease) Remove() {
	if path, err := l.path(); err == nil {
		_ = os.Remove(path)
	}
}
