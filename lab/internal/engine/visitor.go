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
	labels := Labels{labelVisitor: "true"}
	maps.Copy(labels, model.Container.Config.Labels)
	host := &container.HostConfig{VolumesFrom: []string{of + ":ro"}, NetworkMode: "none", AutoRemove: true}
	e.Info.adapt(host)
	making, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := e.api.ContainerCreate(making, client.ContainerCreateOptions{
		Config: &container.Config{
			Image: model.Container.Image, Labels: labels, Healthcheck: noHealthCheck,
			Entrypoint: []string{"sleep", strconv.Itoa(int(life.Seconds()))},
		},
		HostConfig: host,
	})
	if err == nil {
		if err = e.Start(ctx, created.ID); err != nil {
			err = errors.Join(err, e.Remove(making, created.ID))
		}
	}
	if err != nil {
		return "", fmt.Errorf("start a container to read the lab's volume: %w", err)
	}
	return created.ID, nil
}
