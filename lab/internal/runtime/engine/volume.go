package engine

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// Volumes names the volumes that have a label.
func (e *Engine) Volumes(ctx context.Context, label string) (names []string, err error) {
	volumes, err := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(label)})
	if err != nil {
		return nil, fmt.Errorf("list volumes: %w", err)
	}
	for _, each := range volumes.Items {
		names = append(names, each.Name)
	}
	return names, nil
}

// ReadFromVolume reads a file of a volume that no container has. The engine reaches a volume only through a container,
// so one is made, and never started, from any image with the label imageLabel.
func (e *Engine) ReadFromVolume(ctx context.Context, volume platform.Mount, name, imageLabel string) (_ []byte, err error) {
	images, err := e.api.ImageList(ctx, client.ImageListOptions{Filters: labelled(imageLabel)})
	if err != nil {
		return nil, fmt.Errorf("list images: %w", err)
	}
	if len(images.Items) == 0 {
		return nil, errors.New("the engine has no lab image left")
	}
	// The oldest is no step of a build that is under way.
	oldest := slices.MinFunc(images.Items, func(a, b image.Summary) int { return int(a.Created - b.Created) })
	host := &container.HostConfig{Mounts: mountsOf([]platform.Mount{volume})}
	id, err := e.createVisitor(ctx, oldest.ID, volume.Labels, host, 0)
	if err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		err = errors.Join(err, e.Remove(ctx, id))
	}()
	return e.ReadFile(ctx, id, name)
}

// ReadFile reads a file of a container, which need not be running.
func (e *Engine) ReadFile(ctx context.Context, id, name string) ([]byte, error) {
	stream, err := e.Archive(ctx, id, name)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}
