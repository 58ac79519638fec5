// Package janitor removes the labs of a process that ended without doing so, even by kill -9.
//
// A process that owns labs holds a lock on a folder in the cache, with a claim in it for each lab.
// A background process waits for the owner to end, and removes what is still claimed. Should that
// process be killed too, the next one to start finds the lock free and does the work.
package janitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/background"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

const task = "janitor"

func init() { background.Serve(task, outlive) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func ownersFolder(e *engine.Engine) (string, error) {
	return local.Dir(filepath.Join("owners", fmt.Sprintf("%x", e.Info.ID)))
}

// outlive is the background process. Its input ends when the owner does.
func outlive(folder string) error {
	background.Confirm()
	e, connectErr := engine.Connect(context.Background())
	var earlier sync.WaitGroup
	defer earlier.Wait()
	if connectErr == nil {
		earlier.Go(func() { _ = Sweep(context.Background(), e) })
	}
	_, _ = io.Copy(io.Discard, os.Stdin)

	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(5*time.Minute))
	defer cancel()
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	lock := flock.New(folder + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	return clean(ctx, e, folder, lock)
}

// Sweep removes the labs of every owner on this machine that has ended, and the locks that such owners held.
func Sweep(ctx context.Context, e *engine.Engine) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Minute))
	defer cancel()
	local.RemoveFreeLocks()
	parent, err := ownersFolder(e)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(parent)
	var all errgroup.Group
	for _, entry := range entries {
		if entry.IsDir() {
			all.Go(func() error { return cleanIfFree(ctx, e, filepath.Join(parent, entry.Name())) })
		}
	}
	return errors.Join(err, all.Wait())
}

func cleanIfFree(ctx context.Context, e *engine.Engine, folder string) error {
	lock := flock.New(folder + ".lock")
	if free, _ := lock.TryLock(); !free {
		return nil
	}
	return clean(ctx, e, folder, lock)
}

// Claimed reports whether some process of this machine, live or not, has a claim on the label.
func Claimed(e *engine.Engine, label string) bool { return claimant(e, label) != "" }

func claimant(e *engine.Engine, label string) (folder string) {
	parent, _ := ownersFolder(e)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if folder := filepath.Join(parent, entry.Name()); exists(filepath.Join(folder, label)) {
			return folder
		}
	}
	return ""
}

// Settle returns when nobody claims the label. If its owner has ended and no janitor is at work, it does the work itself.
func Settle(ctx context.Context, e *engine.Engine, label string) error {
	for folder := claimant(e, label); folder != ""; folder = claimant(e, label) {
		if err := cleanIfFree(ctx, e, folder); err != nil {
			return err
		}
		if poll.Pause(ctx, poll.Interval); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// The engine finishes calls whose caller has died, so a lab counts as gone only when none of it has shown for this long.
const quietPeriod = 3 * time.Second

func clean(ctx context.Context, e *engine.Engine, folder string, lock *flock.Flock) error {
	defer lock.Close()
	claims, _ := os.ReadDir(folder)
	for lastSeen := time.Now(); len(claims) > 0 && time.Since(lastSeen) < local.Stretch(quietPeriod); {
		var failure error
		for _, claim := range claims {
			found, err := e.RemoveLabelled(ctx, claim.Name())
			if failure = errors.Join(failure, err); found > 0 || err != nil {
				lastSeen = time.Now()
			}
		}
		if poll.Pause(ctx, 250*time.Millisecond); ctx.Err() != nil {
			return errors.Join(ctx.Err(), failure)
		}
	}
	return errors.Join(os.RemoveAll(folder), os.RemoveAll(lock.Path()))
}
