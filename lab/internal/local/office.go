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
)

// An Office is a named duty that one process of this user holds at a time, until it resigns or ends.
type Office string

func (o Office) path() (string, error) {
	dir, err := Dir("locks")
	return filepath.Join(dir, string(o)), err
}

// Take makes this process the holder, unless there is one. resign may be called more than once.
func (o Office) Take() (resign func(), won bool, err error) {
	path, err := o.path()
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
		return nil, false, fmt.Errorf("take the lock %s: %w", o, err)
	}
	resign = sync.OnceFunc(func() { _ = lock.Close() })
	if err := os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		resign()
		return nil, false, err
	}
	return resign, true, nil
}

// Holder returns the ID of the process that holds the office, if one does.
func (o Office) Holder() (pid int, held bool) {
	path, err := o.path()
	if err != nil {
		return 0, false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if vacant, err := lock.TryRLock(); vacant || err != nil {
		return 0, false
	}
	text, _ := os.ReadFile(path)
	pid, _ = strconv.Atoi(string(text))
	return pid, true
}

// AwaitVacant returns when nobody holds the office, or ctx ends.
func (o Office) AwaitVacant(ctx context.Context) {
	ticks := time.NewTicker(10 * time.Millisecond)
	defer ticks.Stop()
	for _, held := o.Holder(); held && ctx.Err() == nil; _, held = o.Holder() {
		<-ticks.C
	}
}

// Abolish removes the file of an office that nobody will take again.
func (o Office) Abolish() {
	if path, err := o.path(); err == nil {
		_ = os.Remove(path)
	}
}
