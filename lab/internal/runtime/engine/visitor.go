package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// labelVisitor marks a container that Containers does not list, and RemoveLabelled removes.
const labelVisitor = "slurmlab.visitor"

// StartVisitor starts an idle container with the image and, read-only, the volumes of another, which need not run.
// It has no network, and removes itself at the end of its life.
func (e *Engine) StartVisitor(ctx context.Context, of string, life time.Duration) (id string, err error) {
	model, err := e.api.ContainerInspect(ctx, of, client.ContainerInspectOptions{})
	if err != nil {
		return "", err
	}
	return e.startVisitor(ctx, model.Container.Image, model.Container.Config.Labels, &container.HostConfig{VolumesFrom: []string{of + ":ro"}}, life)
}

// StartVisitorWith is StartVisitor for one mount.
func (e *Engine) StartVisitorWith(ctx context.Context, image string, labels platform.Labels, m platform.Mount, life time.Duration) (id string, err error) {
	if e.Info.Podman {
		if err := checkPodmanMounts([]platform.Mount{m}); err != nil {
			return "", err
		}
	}
	return e.startVisitor(ctx, image, labels, &container.HostConfig{Mounts: mountsOf([]platform.Mount{m})}, life)
}

// Hold makes a visitor that never starts. Its files can be read, and its image counts as in use.
func (e *Engine) Hold(ctx context.Context, image string, labels platform.Labels) (id string, err error) {
	return e.createVisitor(ctx, image, labels, &container.HostConfig{}, 0)
}

func (e *Engine) startVisitor(ctx context.Context, image string, labels platform.Labels, host *container.HostConfig, life time.Duration) (string, error) {
	id, err := e.createVisitor(ctx, image, labels, host, life)
	if err != nil {
		return "", err
	}
	if err := e.Start(ctx, id); err != nil {
		removing, cancel := uninterrupted(ctx)
		defer cancel()
		return "", fmt.Errorf("start a container to read the lab's files: %w", errors.Join(err, e.Remove(removing, id)))
	}
	return id, nil
}

func (e *Engine) createVisitor(ctx context.Context, image string, labels platform.Labels, host *container.HostConfig, life time.Duration) (string, error) {
	own := platform.Labels{labelVisitor: "true"}
	maps.Copy(own, labels)
	host.NetworkMode, host.AutoRemove = "none", true
	adapt(e.Info, host)
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config: &container.Config{
			Image: image, Labels: own, Healthcheck: noHealthCheck, Entrypoint: []string{"sleep", strconv.Itoa(int(life.Seconds()))},
		},
		HostConfig: host,
	})
	if err != nil {
		return "", fmt.Errorf("make a container to read the lab's files: %w", err)
	}
	return created.ID, nil
}
