package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// uninterrupted lets a call that makes something finish after ctx ends.
// Otherwise the engine could complete it behind the back of the cleanup.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(2*time.Minute))
}

// CreateVolume makes a volume.
func (e *Engine) CreateVolume(ctx context.Context, name string, labels platform.Labels) error {
	_, err := e.ReserveVolume(ctx, name, labels)
	return err
}

// ReserveVolume makes a volume unless one has the name, and returns the labels of the one that has it.
// The engine does that in one step, so of any number of callers one gets its own labels back.
func (e *Engine) ReserveVolume(ctx context.Context, name string, labels platform.Labels) (platform.Labels, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	options := client.VolumeCreateOptions{Name: name, Labels: labels}
	if e.Info.Podman {
		options.DriverOpts = podmanVolumeOptions
	}
	result, err := e.api.VolumeCreate(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("create the volume %s: %w", name, err)
	}
	return result.Volume.Labels, nil
}

// Create makes a container, and returns the function that starts it.
func (e *Engine) Create(ctx context.Context, spec platform.Container) (start func(context.Context) error, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if e.Info.Podman {
		if err := checkPodmanMounts(spec.Mounts); err != nil {
			return nil, err
		}
	}
	if spec.Privileges.SecurityOptions, err = securityOptions(spec.Privileges, e.Info); err != nil {
		return nil, err
	}
	provider, err := e.provider(ctx)
	if err != nil {
		return nil, err
	}
	if spec.Caller != nil {
		mappingMu.Lock()
		defer mappingMu.Unlock()
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := provider.create(ctx, request(spec, e.Info))
	if err != nil {
		return nil, fmt.Errorf("create the container %s: %w", spec.Hostname, err)
	}
	return func(ctx context.Context) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		err := created.Start(ctx)
		if err == nil && spec.Input != nil {
			err = e.send(ctx, created.GetContainerID(), spec.Input)
		}
		if err != nil {
			return fmt.Errorf("start the container %s: %w", spec.Hostname, err)
		}
		return nil
	}, nil
}

func (e *Engine) send(ctx context.Context, id string, input []byte) error {
	// The engine looks for its keys to detach in the stream, so input must be text.
	attached, err := e.api.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true})
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	_, err = attached.Conn.Write(input)
	return errors.Join(err, attached.CloseWrite())
}

// Run makes a container and starts it.
func (e *Engine) Run(ctx context.Context, spec platform.Container) error {
	start, err := e.Create(ctx, spec)
	if err != nil {
		return err
	}
	return start(ctx)
}

// The image's health check is for a lab from "docker run".
var noHealthCheck = &container.HealthConfig{Test: []string{"NONE"}}

func request(s platform.Container, on platform.Engine) testcontainers.ContainerRequest {
	request := testcontainers.ContainerRequest{
		Name:     s.Name,
		Image:    s.Image,
		Cmd:      s.Command,
		Labels:   maps.Clone(s.Labels),
		Networks: []string{s.Network},
		ConfigModifier: func(config *container.Config) {
			config.Hostname, config.Image, config.Healthcheck = s.Hostname, s.Image, noHealthCheck
			config.OpenStdin = s.Input != nil
			if s.Caller != nil {
				config.User = "0:0" // Podman would run everything as the caller.
			}
			// Ryuk reaps by these labels, and would take a lab that is meant to outlive the process.
			maps.DeleteFunc(config.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "org.testcontainers") })
		},
		HostConfigModifier: func(host *container.HostConfig) {
			configureHost(s, host)
			adapt(on, host)
		},
		EndpointSettingsModifier: func(endpoints map[string]*network.EndpointSettings) {
			endpoints[s.Network] = fixedAddress(s.Address)
		},
	}
	for _, port := range s.Ports {
		request.ExposedPorts = append(request.ExposedPorts, fmt.Sprintf("%d/tcp", port.Inside))
	}
	return request
}

func configureHost(s platform.Container, host *container.HostConfig) {
	host.NetworkMode = container.NetworkMode(s.Network)
	host.CgroupnsMode = container.CgroupnsModePrivate
	host.Init = new(false) // An engine set to add its own init would take PID 1 from s6.
	host.Tmpfs = s.Tmpfs
	host.CapAdd = s.Privileges.Capabilities
	host.SecurityOpt = s.Privileges.SecurityOptions
	host.DeviceCgroupRules = s.Privileges.DeviceRules
	if s.Caller != nil {
		host.UsernsMode = container.UsernsMode(fmt.Sprintf("keep-id:uid=%d,gid=%d", s.Caller.UID, s.Caller.GID))
	}
	if s.OpenFiles != 0 {
		host.Ulimits = []*container.Ulimit{{Name: "nofile", Soft: s.OpenFiles, Hard: s.OpenFiles}}
	}
	host.PortBindings = network.PortMap{}
	for _, port := range s.Ports {
		binding := network.PortBinding{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1})}
		if number := cmp.Or(port.Loopback, FreeLoopbackPort()); number != 0 {
			binding.HostPort = strconv.Itoa(number)
		}
		host.PortBindings[network.MustParsePort(fmt.Sprintf("%d/tcp", port.Inside))] = []network.PortBinding{binding}
	}
	host.Mounts = append(host.Mounts, mountsOf(s.Mounts)...)
}

func mountsOf(wanted []platform.Mount) (mounts []mount.Mount) {
	for _, m := range wanted {
		if m.HostFolder != "" {
			mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: m.HostFolder, Target: m.Target, ReadOnly: m.ReadOnly})
			continue
		}
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeVolume, Source: m.Volume, Target: m.Target,
			VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: m.Labels},
		})
	}
	return mounts
}

// adapt makes a container on this engine what it would be on plain Docker.
func adapt(i platform.Engine, host *container.HostConfig) {
	if i.SELinux { // which would deny writes to cgroups, and every folder of the host that it has not labelled
		host.SecurityOpt = slices.Concat(host.SecurityOpt, []string{"label=disable"})
	}
	if i.Podman {
		adaptToPodman(host)
	}
}

func fixedAddress(address netip.Addr) *network.EndpointSettings {
	return &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: address}}
}
