package change

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// A migration brings a lab of an earlier release onto today's scripts, with the same Slurm and the same containers.
// It needs no note: each step can be taken again, and until the last the lab is still of the earlier release.
type migration struct {
	Lab
	next *plan.Lab
	// scripts are what the containers of each former image get.
	scripts map[string][]byte
}

// migrate returns the plan that holds afterwards. The caller starts a new autoscaler.
func migrate(ctx context.Context, l Lab, stored observed.Stored) (*plan.Lab, error) {
	if stored.Plan.CheckCurrent() == nil {
		return stored.Plan, nil
	}
	// Its note holds plans of that release, which would come back.
	if stored.Unfinished.Kind != "" {
		return nil, fmt.Errorf("%w, in which %s was interrupted: settle that with `up` of that release first, or remove the lab with `slurmlab down --name %s`",
			plan.ErrOutdated, stored.Unfinished, stored.Plan.Name)
	}
	m := &migration{Lab: l, next: stored.Plan.Migrated(), scripts: map[string][]byte{}}
	ctx, cancel := context.WithTimeout(ctx, 3*labLimit(m.next))
	defer cancel()
	if err := inOrder(ctx, m.buildImages, m.endAutoscaler, m.migrateContainers, m.writePlan); err != nil {
		return nil, fmt.Errorf("bring the lab of an earlier slurmlab up to date, which can be tried again: %w", err)
	}
	return m.next, nil
}

// buildImages makes those from which later containers are made.
func (m *migration) buildImages(ctx context.Context) error {
	images := []*plan.Image{&m.next.Image}
	if m.next.Upgrade != nil {
		images = append(images, &m.next.Upgrade.Image)
	}
	for _, image := range images {
		migrated, scripts, err := m.Hosts.MigrateImage(ctx, *image)
		if err != nil {
			return err
		}
		*image, m.scripts[migrated.Former] = migrated, scripts
	}
	return nil
}

// endAutoscaler ends the release's, which cannot read today's plan. It acts only under the lock, so it is between two rounds.
func (m *migration) endAutoscaler(ctx context.Context) error {
	pid, held := m.Volume.Autoscaler().Holder()
	if !held {
		return nil
	}
	// The ID may be one of another container's that shares the cache folder. Only Linux has this file.
	if name, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); pid <= 1 || err == nil && !strings.HasPrefix(string(name), "slurmlab-autoscaler") {
		return fmt.Errorf("its autoscaler, the process %d, is not one that can be ended from here: end it first", pid)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("end its autoscaler, the process %d: %w", pid, err)
	}
	return m.Volume.Autoscaler().AwaitFree(ctx)
}

func (m *migration) migrateContainers(ctx context.Context) error {
	containers, err := m.Hosts.Containers(ctx)
	if err != nil {
		return err
	}
	var all errgroup.Group
	all.SetLimit(m.Hosts.AtOnce())
	for _, h := range containers {
		all.Go(func() error {
			scripts, known := m.scripts[h.ImageID]
			if !known {
				return fmt.Errorf("%s has the image %.19s, which is not the lab's", h.Name, h.ImageID)
			}
			return m.Hosts.MigrateContainer(ctx, h, scripts)
		})
	}
	return all.Wait()
}

func (m *migration) writePlan(ctx context.Context) error { return m.Volume.WriteMigrated(ctx, m.next) }
