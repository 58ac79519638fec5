// Package engine is the lab's only door to Docker: the only importer of testcontainers-go and the Docker client.
package engine

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// An Engine is a connection to one Docker engine.
type Engine struct {
	api      *client.Client
	endpoint endpoint
	// Info describes the engine's host.
	Info Info
}

// Info is what the lab needs to know about an engine.
type Info struct {
	ID            string
	Host          string
	Version       string
	OS            string
	Architecture  string // as the kernel names it: x86_64, aarch64
	CgroupVersion int
	CPUs          int
	Memory        int64
	Rootless      bool
	StorageDriver string
	// InVM is true for Docker Desktop and its like, which run in a virtual machine on this one.
	InVM bool
	// MaxThreads is how many processes and threads its kernel allows. It is 0 unless that kernel is this machine's.
	MaxThreads int
}

// Remote reports whether the engine is reached over a network, and so may be on another machine.
func (i Info) Remote() bool { return !strings.HasPrefix(i.Host, "unix://") }

var (
	connectedMu sync.Mutex
	connected   = map[endpoint]*Engine{}
)

// Connect reaches the engine that the docker command would use. It never falls back to another.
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
	api, err := client.New(options...)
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
	info := Info{
		ID:            answer.Info.ID,
		Host:          target.host,
		Version:       answer.Info.ServerVersion,
		OS:            answer.Info.OSType,
		Architecture:  answer.Info.Architecture,
		CgroupVersion: 1,
		CPUs:          answer.Info.NCPU,
		Memory:        answer.Info.MemTotal,
		StorageDriver: answer.Info.Driver,
		Rootless:      strings.Contains(strings.Join(answer.Info.SecurityOptions, " "), "name=rootless"),
	}
	info.InVM = answer.Info.OperatingSystem == "Docker Desktop" || runtime.GOOS != "linux" && !info.Remote()
	if !info.InVM && !info.Remote() {
		limit, _ := os.ReadFile("/proc/sys/kernel/pid_max")
		info.MaxThreads, _ = strconv.Atoi(strings.TrimSpace(string(limit)))
	}
	if info.Version == "" {
		_ = api.Close()
		return nil, fmt.Errorf("what answers there is not a Docker engine")
	}
	if answer.Info.CgroupVersion == "2" {
		info.CgroupVersion = 2
	}
	return &Engine{api: api, endpoint: target, Info: info}, nil
}

// IsNotFound reports whether err says that a container, image, network or path does not exist.
func IsNotFound(err error) bool { return errdefs.IsNotFound(err) }

// IsConflict reports whether err says that a name is taken, or a container is in the wrong state.
func IsConflict(err error) bool { return errdefs.IsConflict(err) }
