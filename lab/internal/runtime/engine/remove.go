package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// Remove kills and removes a container. One that is gone already is no error.
func (e *Engine) Remove(ctx context.Context, id string) error {
	e.thaw(ctx, id)
	if e.Info.Podman { // which would ask it to stop, and wait
		_ = e.Signal(ctx, id, "KILL") // It may not run.
	}
	_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if IsConflict(err) && strings.Contains(err.Error(), "in progress") {
		err = e.awaitRemoval(ctx, id)
	}
	if IsNotFound(err) {
		return nil
	}
	return err
}

func (e *Engine) awaitRemoval(ctx context.Context, id string) error {
	// Engines before 23.0 can miss a removal that ends as the wait begins, so each wait is short.
	for {
		turn, cancel := context.WithTimeout(ctx, time.Second)
		wait := e.api.ContainerWait(turn, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		var err error
		select {
		case <-wait.Result:
		case err = <-wait.Error:
		}
		missed := err != nil && turn.Err() != nil && ctx.Err() == nil
		cancel()
		if !missed {
			return err
		}
	}
}

// RemoveLabelled removes every container, network and volume with a label, and returns how many it found.
func (e *Engine) RemoveLabelled(ctx context.Context, label string) (int, error) {
	containers, err := e.allContainers(ctx, label)
	if err != nil {
		return 0, err
	}
	var removals []func() error
	for _, each := range containers {
		removals = append(removals, func() error { return e.Remove(ctx, each.ID) })
	}
	containersErr := together(removals)

	networks, networksErr := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: labelled(label)})
	volumes, volumesErr := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(label)})
	removals = nil
	for _, each := range networks.Items {
		removals = append(removals, func() error {
			_, err := e.api.NetworkRemove(ctx, each.ID, client.NetworkRemoveOptions{})
			return err
		})
	}
	names := map[string]bool{}
	for _, each := range volumes.Items {
		names[each.Name] = true
	}
	if e.Info.Podman { // which gives no labels to a volume that it makes for a container
		for _, each := range containers {
			for _, name := range each.volumes {
				if strings.HasPrefix(name, "slurmlab.") {
					names[name] = true
				}
			}
		}
	}
	for name := range names {
		removals = append(removals, func() error {
			_, err := e.api.VolumeRemove(ctx, name, client.VolumeRemoveOptions{Force: true})
			return err
		})
	}
	return len(containers) + len(removals), errors.Join(containersErr, networksErr, volumesErr, together(removals))
}

// together runs every removal, whether or not another fails.
func together(removals []func() error) error {
	errs := make([]error, len(removals))
	var all sync.WaitGroup
	for i, remove := range removals {
		all.Go(func() {
			if err := remove(); !IsNotFound(err) {
				errs[i] = err
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// Labelled returns the labels of every container, network and volume that has a label.
func (e *Engine) Labelled(ctx context.Context, label string) ([]platform.Labels, error) {
	containers, containersErr := e.Containers(ctx, label)
	networks, networksErr := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: labelled(label)})
	volumes, volumesErr := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(label)})
	if err := errors.Join(containersErr, networksErr, volumesErr); err != nil {
		return nil, fmt.Errorf("look for labs: %w", err)
	}
	var found []platform.Labels
	for _, each := range containers {
		found = append(found, each.Labels)
	}
	for _, each := range networks.Items {
		found = append(found, each.Labels)
	}
	for _, each := range volumes.Items {
		found = append(found, each.Labels)
	}
	return found, nil
}
