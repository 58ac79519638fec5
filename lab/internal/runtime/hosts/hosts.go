// Package hosts is the engine as one lab sees it. Everything is found by the lab's ID, never by a name,
// so that nothing reaches a later lab of the same name.
package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/maker"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ErrNoLab is lab.ErrNoLab.
var ErrNoLab = errors.New("no such lab")

// A Set is the containers of one lab. It is safe for concurrent use.
type Set struct {
	engine   *engine.Engine
	name, id string
	sessions sessions
	packs    packs
	// Plan returns the lab's plan, as far as it is known.
	Plan func() *plan.Lab
}

// New binds an engine to the lab with that name and ID.
func New(e *engine.Engine, name, id string) *Set { return &Set{engine: e, name: name, id: id} }

// Engine describes the engine's host.
func (s *Set) Engine() platform.Engine { return s.engine.Info }

// Connection is for what is not one lab's, such as images.
func (s *Set) Connection() *engine.Engine { return s.engine }

// AtOnce is how many containers to make at a time. More only delays the first ones, on which the others depend.
func (s *Set) AtOnce() int { return max(8, 2*s.engine.Info.CPUs) }

// Gone is the error for a lab that was removed.
func (s *Set) Gone() error { return fmt.Errorf("%w: %s was removed", ErrNoLab, s.name) }

// List returns the hosts: the services, then the nodes.
func (s *Set) List(ctx context.Context) ([]observed.Host, error) {
	containers, err := s.Containers(ctx)
	if err != nil {
		return nil, err
	}
	return s.unpack(ctx, containers)
}

// Containers is List with each pack in place of its hosts. It asks only the engine.
func (s *Set) Containers(ctx context.Context) ([]observed.Host, error) {
	found, err := s.engine.Containers(ctx, plan.Selector(s.id))
	if err != nil {
		return nil, err
	}
	hosts := make([]observed.Host, len(found))
	for i, each := range found {
		network := plan.NetworkName(each.Labels[plan.LabelLab], s.id)
		hosts[i] = observed.Host{
			Name: each.Labels[plan.LabelHost], Role: plan.Role(each.Labels[plan.LabelRole]), State: observed.Stopped,
			Container: each.Labels[plan.LabelHost], Isolated: !slices.Contains(each.Networks, network), ID: each.ID, ImageID: each.ImageID,
			Exited: each.Exited, Published: each.Published,
		}
		if each.Paused {
			hosts[i].State = observed.Paused
		} else if each.Running {
			hosts[i].State = observed.Running
		}
	}
	return inOrder(hosts), nil
}

func inOrder(hosts []observed.Host) []observed.Host {
	roles := []plan.Role{plan.RoleController, plan.RoleAccounting, plan.RoleLogin, plan.RoleNode, plan.RolePack}
	slices.SortFunc(hosts, func(a, b observed.Host) int {
		return cmp.Or(slices.Index(roles, a.Role)-slices.Index(roles, b.Role), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return hosts
}

// Find returns one host or pack, or says which there are.
func (s *Set) Find(ctx context.Context, name string) (observed.Host, error) {
	containers, err := s.Containers(ctx)
	if err != nil {
		return observed.Host{}, err
	}
	if len(containers) == 0 {
		return observed.Host{}, s.Gone()
	}
	// The cheapest look first: the containers, the pack that it was last seen in, and then all.
	lastSeen := slices.DeleteFunc(slices.Clone(containers), func(c observed.Host) bool { return c.Name != s.packs.holderOf(name) })
	var hosts []observed.Host
	for _, look := range []func() ([]observed.Host, error){
		func() ([]observed.Host, error) { return containers, nil },
		func() ([]observed.Host, error) { return s.unpack(ctx, lastSeen, name) },
		func() ([]observed.Host, error) { return s.unpack(ctx, containers) },
	} {
		if hosts, err = look(); err != nil {
			return observed.Host{}, err
		}
		if i := slices.IndexFunc(hosts, func(h observed.Host) bool { return h.Name == name }); i >= 0 {
			return hosts[i], nil
		}
	}
	var names []string
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return observed.Host{}, fmt.Errorf("the lab has no container %.80q, only %s", name, slurm.CompressHostList(names))
}

// Prepare makes the network and volumes of a new lab, and gives its plan the addresses and ports.
func (s *Set) Prepare(ctx context.Context, p *plan.Lab) error {
	// Only these say whose the lab is: another user may make one of its containers again.
	me := maker.Me()
	var all errgroup.Group
	for _, mount := range p.Mounts() {
		if mount.Volume != "" {
			all.Go(func() error { return s.engine.CreateVolume(ctx, mount.Volume, me.Sign(mount.Labels)) })
		}
	}
	subnet, err := s.engine.CreateNetwork(ctx, p.NetworkName(), me.Sign(p.Labels()), p.SubnetBits(), p.Config.Isolated)
	if err := errors.Join(err, all.Wait()); err != nil {
		return err
	}
	p.NamesGateway = !p.Config.Isolated && !s.engine.Info.InVM && !s.engine.Info.Rootless
	p.Published = map[int]int{}
	for port := range p.PublishedPorts() {
		p.Published[port] = engine.FreeLoopbackPort()
	}
	return p.Place(subnet)
}

// Make makes and starts the hosts of these containers, side by side. A pack may exist already, and hold others.
// firstPlan, unless it is nil, is the input of the first container.
func (s *Set) Make(ctx context.Context, p *plan.Lab, containers []plan.Container, firstPlan []byte) error {
	if len(containers) == 0 {
		return nil
	}
	if err := s.CheckStart(ctx); err != nil {
		return err
	}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(s.AtOnce())
	for i, c := range containers {
		all.Go(func() (err error) {
			exists, isPack := false, plan.IsPack(c.Name)
			if isPack {
				defer s.packs.lock(c.Name)()
				exists, err = s.wakePack(ctx, c.Name)
			}
			if err == nil && !exists {
				spec := p.Spec(c)
				if i == 0 {
					spec.Input = firstPlan
				}
				err = s.make(ctx, spec)
			}
			if err == nil && isPack {
				err = s.startInPack(ctx, c.Name, c.Hosts...)
			}
			return err
		})
	}
	return all.Wait()
}

func (s *Set) make(ctx context.Context, spec platform.Container) error {
	// The engine finishes the call of a process that was killed, and holds the name for a while before it lists the container.
	waiting, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second))
	defer cancel()
	for {
		err := s.engine.Run(ctx, spec)
		if !engine.IsConflict(err) {
			return err
		}
		isIt := func(name string) bool { return name == spec.Hostname }
		if own, _ := s.Containers(ctx); len(own) == 0 || s.RemoveContainers(ctx, isIt) != nil {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-waiting.Done():
			return err
		}
	}
}

// Remove removes those of the named hosts that exist.
func (s *Set) Remove(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	containers, err := s.Containers(ctx)
	if err != nil {
		return err
	}
	hosts, err := s.unpack(ctx, containers, names...)
	inPack := map[string][]string{}
	for _, h := range hosts {
		if h.Packed() {
			inPack[h.Container] = append(inPack[h.Container], h.Name)
		}
	}
	for pack, names := range inPack {
		err = errors.Join(err, s.removeFromPack(ctx, pack, names))
	}
	return errors.Join(err, s.RemoveContainers(ctx, func(name string) bool { return slices.Contains(names, name) }))
}

// RemoveContainers removes those that are unwanted, with all that they hold.
func (s *Set) RemoveContainers(ctx context.Context, unwanted func(name string) bool) error {
	hosts, err := s.Containers(ctx)
	if err != nil {
		return err
	}
	doomed := slices.DeleteFunc(slices.Clone(hosts), func(h observed.Host) bool { return !unwanted(h.Name) })
	if len(doomed) > 0 && len(doomed) < len(hosts) {
		s.keepBeforeRemoval(ctx, doomed)
	}
	var all errgroup.Group
	for _, h := range doomed {
		all.Go(func() error {
			s.sessions.drop(h.Name)
			return s.engine.Remove(ctx, h.ID)
		})
	}
	return all.Wait()
}

// Start starts a stopped host.
func (s *Set) Start(ctx context.Context, h observed.Host) error {
	if h.Packed() {
		return s.actInPack(ctx, "start", h)
	}
	s.sessions.drop(h.Name)
	if err := s.CheckStart(ctx); err != nil {
		return err
	}
	return s.engine.Start(ctx, h.ID)
}

// Stop asks a host to shut down, and returns when it is down.
func (s *Set) Stop(ctx context.Context, h observed.Host) error {
	if h.Packed() {
		return s.actInPack(ctx, "stop", h)
	}
	defer s.sessions.drop(h.Name)
	return s.engine.Stop(ctx, h.ID, local.Stretch(30*time.Second))
}

// Kill ends a host at once, and returns when it is down.
func (s *Set) Kill(ctx context.Context, h observed.Host) error {
	if h.Packed() {
		return s.actInPack(ctx, "kill", h)
	}
	defer s.sessions.drop(h.Name)
	return s.engine.Kill(ctx, h.ID)
}

// Pause freezes a host.
func (s *Set) Pause(ctx context.Context, h observed.Host) error {
	if h.Packed() {
		return s.actInPack(ctx, "pause", h)
	}
	defer s.sessions.drop(h.Name)
	return s.engine.Pause(ctx, h.ID)
}

// Resume undoes Pause.
func (s *Set) Resume(ctx context.Context, h observed.Host) error {
	if h.Packed() {
		return s.actInPack(ctx, "resume", h)
	}
	return s.engine.Resume(ctx, h.ID)
}

// Isolate takes a container off the lab's network.
func (s *Set) Isolate(ctx context.Context, p *plan.Lab, h observed.Host) error {
	defer s.askAt("")
	return s.engine.Disconnect(ctx, p.NetworkName(), h.ID)
}

// Rejoin undoes Isolate.
func (s *Set) Rejoin(ctx context.Context, p *plan.Lab, h observed.Host) error {
	return s.engine.Reconnect(ctx, p.NetworkName(), h.ID, p.Addresses[h.Container])
}

// Signal sends a signal to a container's PID 1.
func (s *Set) Signal(ctx context.Context, h observed.Host, signal string) error {
	return s.engine.Signal(ctx, h.ID, signal)
}

// Output returns the last lines that a host's PID 1 printed.
func (s *Set) Output(ctx context.Context, h observed.Host) string {
	if h.Packed() {
		if output, err := s.tellPack(ctx, h.Container, "output", h.Name); err == nil {
			return message.LastLines(string(output), 20)
		}
	}
	output, _ := s.engine.Output(ctx, h.ID)
	return output
}

// Archive returns a file or folder as a tar stream. The container need not be running.
func (s *Set) Archive(ctx context.Context, h observed.Host, path string) (io.ReadCloser, error) {
	return s.engine.Archive(ctx, h.ID, path)
}

// RemoveAll removes the lab: its containers, network and volumes.
func (s *Set) RemoveAll(ctx context.Context) error {
	return RemoveLabelled(ctx, s.engine, plan.Selector(s.id))
}

// RemoveLabelled removes everything that a selector matches.
func RemoveLabelled(ctx context.Context, e *engine.Engine, selector string) error {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(3*time.Minute))
	defer cancel()
	if _, err := e.RemoveLabelled(ctx, selector); err != nil {
		return fmt.Errorf("remove the lab: %w", err)
	}
	return nil
}
