// Package engine is the lab's only door to Docker and Podman: the only importer of testcontainers-go and the Docker client.
package engine

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// An Engine is a connection to one engine.
type Engine struct {
	api      *client.Client
	endpoint endpoint
	// Info describes the engine's host.
	Info platform.Engine
}

var (
	connectedMu sync.Mutex
	connected   = map[endpoint]*Engine{}
)

// Connect reaches the engine that the docker command would use, or where that has none, one whose socket is in its usual place.
// It never falls back from an engine that does not answer.
func Connect(ctx context.Context) (*Engine, error) {
	if _, err := local.TimeScale(); err != nil {
		return nil, err
	}
	target, err := findEndpoint()
	if err != nil {
		return nil, err
	}
	connectedMu.Lock()
	defer connectedMu.Unlock()
	if e := connected[target]; e != nil {
		return e, nil
	}
	e, err := dial(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Docker at %s (%s): %w\n%s", target.host, target.source, err, target.remedy())
	}
	connected[target] = e
	return e, nil
}

func dial(ctx context.Context, target endpoint) (*Engine, error) {
	options, err := target.clientOptions()
	if err != nil {
		return nil, err
	}
	var podman atomic.Bool
	api, err := client.New(append(options, client.WithHTTPResponseHook(func(answer *http.Response) {
		if answer.Header.Get(podmanHeader) != "" {
			podman.Store(true)
		}
	}))...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	answer, err := api.Info(ctx, client.InfoOptions{})
	if err != nil {
		_ = api.Close()
		return nil, err
	}
	info := describe(answer.Info, target.host, podman.Load())
	if info.Version == "" {
		_ = api.Close()
		return nil, fmt.Errorf("what answers there is not a Docker engine")
	}
	askKernel(&info)
	return &Engine{api: api, endpoint: target, Info: info}, nil
}

// IsNotFound reports whether err says that a container, image, network or path does not exist.
func IsNotFound(err error) bool { return errdefs.IsNotFound(err) }

// IsConflict reports whether err says that a name is taken, or a container is in the wrong state.
func IsConflict(err error) bool {
	// Podman gives a name that is taken no status of its own.
	return errdefs.IsConflict(err) || err != nil && strings.Contains(err.Error(), "that name is already in use")
}
