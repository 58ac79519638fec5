package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/sshconfig"
)

// Remove removes the lab, also under a change. Whoever is making one finds the containers gone and gives up,
// and what that process made meanwhile goes with the rest. No wait is allowed to keep the lab from being removed.
func Remove(ctx context.Context, l Lab, name string) error {
	waiting, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	unlock := func() {}
	for waiting.Err() == nil {
		turn, cancel := context.WithTimeout(waiting, 100*time.Millisecond)
		release, err := l.Volume.Lock(turn)
		if cancel(); err == nil {
			unlock = release
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
		_ = l.Hosts.RemoveContainers(waiting, func(string) bool { return true }) // What it misses, RemoveAll reports.
	}
	err := l.Hosts.RemoveAll(ctx)
	if unlock(); err != nil {
		return err
	}
	sshconfig.RemoveKeys(name)
	l.Volume.Busy().Remove()
	leaving, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	if err := l.Volume.Autoscaler().AwaitFree(leaving); err != nil {
		return fmt.Errorf("the lab is removed, but not its autoscaler: %w", err)
	}
	l.Volume.Autoscaler().Remove()
	return nil
}
