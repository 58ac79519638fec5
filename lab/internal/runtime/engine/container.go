package engine

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// A Container is the engine's view of one container.
type Container struct {
	ID      string
	ImageID string
	Labels  platform.Labels
	Created time.Time
	// Running is also true while the container is Paused.
	Running, Paused bool
	// Exited is true for a container that ran and is down.
	Exited bool
	// Networks are their names. Podman lists its default one for a stopped container that has none.
	Networks []string
	// Published gives the loopback port that leads to each port inside, while the container runs.
	Published map[int]int

	volumes []string
}

func labelled(label string) client.Filters { return client.Filters{}.Add("label", label) }

// Containers lists the containers with a label, given as "key" or "key=value". It leaves out those of StartVisitor.
func (e *Engine) Containers(ctx context.Context, label string) ([]Container, error) {
	all, err := e.allContainers(ctx, label)
	return slices.DeleteFunc(all, func(each Container) bool { return each.Labels[labelVisitor] != "" }), err
}

func (e *Engine) allContainers(ctx context.Context, label string) ([]Container, error) {
	list, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled(label)})
	if err != nil {
		return nil, fmt.Errorf("list containers: %w", err)
	}
	containers := make([]Container, len(list.Items))
	for i, item := range list.Items {
		containers[i] = Container{
			ID: item.ID, ImageID: item.ImageID, Labels: item.Labels, Created: time.Unix(item.Created, 0),
			Running:   item.State == container.StateRunning || item.State == container.StatePaused || item.State == podmanStopping,
			Paused:    item.State == container.StatePaused,
			Published: map[int]int{},
			Exited:    item.State == container.StateExited || item.State == podmanStopped,
		}
		if item.NetworkSettings != nil {
			containers[i].Networks = slices.Collect(maps.Keys(item.NetworkSettings.Networks))
		}
		for _, m := range item.Mounts {
			if m.Name != "" {
				containers[i].volumes = append(containers[i].volumes, m.Name)
			}
		}
		for _, port := range item.Ports {
			containers[i].Published[int(port.PrivatePort)] = int(port.PublicPort)
		}
	}
	return containers, nil
}

// Start starts a stopped container.
func (e *Engine) Start(ctx context.Context, id string) error {
	_, err := e.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

// Stop asks a container to end, kills it after grace, and returns when it is down.
func (e *Engine) Stop(ctx context.Context, id string, grace time.Duration) error {
	if _, err := e.api.ContainerStop(ctx, id, client.ContainerStopOptions{Timeout: new(int(grace.Seconds()))}); err != nil {
		return err
	}
	return e.awaitListedDown(ctx, id)
}

// awaitListedDown exists because the engine answers a stop or a wait before it updates its list of containers.
func (e *Engine) awaitListedDown(ctx context.Context, id string) error {
	return e.awaitUnlisted(ctx, client.ContainerListOptions{Filters: client.Filters{}.Add("id", id)}, func(container.Summary) bool { return true })
}

// awaitUnlisted waits until the list holds no container that matches.
func (e *Engine) awaitUnlisted(ctx context.Context, options client.ContainerListOptions, matches func(container.Summary) bool) error {
	for ctx.Err() == nil {
		list, err := e.api.ContainerList(ctx, options)
		if err != nil || !slices.ContainsFunc(list.Items, matches) {
			return err
		}
		poll.Pause(ctx, 5*time.Millisecond)
	}
	return ctx.Err()
}

// Kill ends a container's processes at once, and returns when it is down.
func (e *Engine) Kill(ctx context.Context, id string) error {
	e.thaw(ctx, id)
	if err := e.Signal(ctx, id, "KILL"); err != nil && !IsConflict(err) {
		return err
	}
	wait := e.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case <-wait.Result:
		return e.awaitListedDown(ctx, id)
	case err := <-wait.Error:
		return err
	}
}

// Signal sends a signal to a container's PID 1.
func (e *Engine) Signal(ctx context.Context, id, signal string) error {
	_, err := e.api.ContainerKill(ctx, id, client.ContainerKillOptions{Signal: signal})
	return err
}

// Pause freezes every process of a container.
func (e *Engine) Pause(ctx context.Context, id string) error {
	e.noteFrozen(ctx, id)
	_, err := e.api.ContainerPause(ctx, id, client.ContainerPauseOptions{})
	return err
}

// Resume undoes Pause.
func (e *Engine) Resume(ctx context.Context, id string) error {
	_, err := e.api.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{})
	return err
}

// Output returns the last lines that a container's PID 1 printed.
func (e *Engine) Output(ctx context.Context, id string) (string, error) {
	logs, err := e.api.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "20"})
	if err != nil {
		return "", err
	}
	defer logs.Close()
	var text strings.Builder
	_, err = stdcopy.StdCopy(&text, &text, logs)
	return text.String(), err
}

// Archive returns a file or folder of a container as a tar stream. The container need not be running.
func (e *Engine) Archive(ctx context.Context, id, path string) (io.ReadCloser, error) {
	result, err := e.api.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: path})
	return result.Content, err
}

// Unpack extracts a tar stream at the root of a container, which need not be running.
func (e *Engine) Unpack(ctx context.Context, id string, archive io.Reader) error {
	_, err := e.api.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: "/", Content: archive})
	return err
}
