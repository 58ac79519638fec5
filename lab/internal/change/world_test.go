package change

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// A world is a lab with no engine behind it: hosts and a volume that do what the image's contract says.
// It has no Slurm. Its queue is empty, its nodes are down, and no wait for Slurm takes any time.
type world struct {
	mu sync.Mutex
	// calls counts those to the hosts and the volume. The one numbered failAt fails, and with killed so does each after it.
	calls, failAt int
	killed        bool
	// refuses is an image whose daemons die.
	refuses string

	hosts      map[string]*host
	plan, next *plan.Lab
	hasPlan    map[string]bool
	halted     bool
	note       observed.Change
	update     []byte
	// data is the newest Slurm that has opened the database, and copy that of its copy.
	data, copy string
}

type host struct {
	observed.Host
	version string
	// migrated is set once it has been given today's scripts.
	migrated bool
	// files is the plan that it last took, and started the one with which each running daemon began.
	files   *plan.Lab
	started map[string]*plan.Lab
}

var errCut = errors.New("cut short")

func (w *world) lab() Lab {
	return Lab{
		Hosts: fakeHosts{w: w}, Volume: fakeVolume{w: w}, Watch: fakeWatch{w: w}, Slurm: noSlurm{},
		Changed: func(context.Context) error { return nil },
	}
}

// call does something whole, or not at all.
func (w *world) call(do func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls++; w.calls == w.failAt || w.killed && w.calls > w.failAt {
		return errCut
	}
	return do()
}

func (w *world) do(do func()) error { return w.call(func() error { do(); return nil }) }

func (w *world) boot(h *host) {
	h.State, h.files, h.started = observed.Running, w.plan, map[string]*plan.Lab{}
	for _, daemon := range w.plan.DaemonsOf(h.Role) {
		h.started[daemon] = w.plan
	}
	if h.Role == plan.RoleAccounting {
		w.data = max(w.data, h.version)
	}
}

func (w *world) list() (all []observed.Host) {
	for _, name := range slices.Sorted(maps.Keys(w.hosts)) {
		all = append(all, w.hosts[name].Host)
	}
	return all
}

// fault is what keeps a daemon from serving.
func (w *world) fault(name, daemon string) error {
	switch h := w.hosts[name]; {
	case h == nil || h.State != observed.Running || h.started[daemon] == nil:
		return fmt.Errorf("%s on %s is down", daemon, name)
	case h.ImageID == w.refuses && daemon == plan.Slurmctld, h.Role == plan.RoleAccounting && h.version < w.data:
		return volume.Death{Host: name, Daemon: daemon, How: "died"}
	}
	return nil
}

type fakeHosts struct {
	Hosts
	w *world
}

func (fakeHosts) Engine() platform.Engine { return platform.Engine{CPUs: 2, Version: "28"} }
func (fakeHosts) AtOnce() int             { return 1 }

func (f fakeHosts) CheckStart(context.Context) error      { return f.w.do(func() {}) }
func (f fakeHosts) CheckFolders(context.Context) error    { return f.w.do(func() {}) }
func (f fakeHosts) Restore(context.Context, string) error { return f.w.do(func() {}) }

func (fakeHosts) RootOn(context.Context, string, ...string) ([]byte, error) { return nil, nil }

func (f fakeHosts) Containers(ctx context.Context) ([]observed.Host, error) { return f.List(ctx) }

func (f fakeHosts) List(context.Context) (all []observed.Host, err error) {
	err = f.w.do(func() { all = f.w.list() })
	return all, err
}

func (f fakeHosts) Find(ctx context.Context, name string) (observed.Host, error) {
	all, err := f.List(ctx)
	if i := slices.IndexFunc(all, func(h observed.Host) bool { return h.Name == name }); i >= 0 {
		return all[i], nil
	}
	return observed.Host{}, cmp.Or(err, errors.New("no such host"))
}

func (f fakeHosts) Prepare(_ context.Context, p *plan.Lab) error {
	return f.w.call(func() error { return p.Place(netip.MustParsePrefix("10.208.0.0/22")) })
}

func (f fakeHosts) Make(ctx context.Context, p *plan.Lab, containers []plan.Container, firstPlan []byte) error {
	for _, c := range containers {
		if firstPlan != nil {
			if err := (fakeVolume{w: f.w}).Write(ctx, p, c.Hosts...); err != nil {
				return err
			}
		}
		err := f.w.call(func() error {
			if !f.w.hasPlan[c.Name] {
				return fmt.Errorf("%s would wait for its plan for ever", c.Name)
			}
			h := &host{Host: observed.Host{Name: c.Name, Container: c.Name, Role: c.Hosts[0].Role, ImageID: c.Image.ImageID}, version: c.Image.SlurmVersion}
			f.w.hosts[c.Name] = h
			f.w.boot(h)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f fakeHosts) Remove(ctx context.Context, names ...string) error {
	return f.RemoveContainers(ctx, func(name string) bool { return slices.Contains(names, name) })
}

func (f fakeHosts) RemoveContainers(_ context.Context, unwanted func(string) bool) error {
	return f.w.do(func() { maps.DeleteFunc(f.w.hosts, func(name string, _ *host) bool { return unwanted(name) }) })
}

func (f fakeHosts) Start(_ context.Context, h observed.Host) error {
	return f.w.do(func() { f.w.boot(f.w.hosts[h.Name]) })
}

func (f fakeHosts) Stop(_ context.Context, h observed.Host) error {
	return f.w.do(func() { f.w.hosts[h.Name].State = observed.Stopped })
}

func (f fakeHosts) MigrateImage(_ context.Context, old plan.Image) (plan.Image, []byte, error) {
	return plan.Image{ImageID: old.ImageID + "+", SlurmVersion: old.SlurmVersion, Former: old.ImageID}, []byte(old.SlurmVersion), f.w.do(func() {})
}

func (f fakeHosts) MigrateContainer(_ context.Context, h observed.Host, scripts []byte) error {
	return f.w.do(func() { f.w.hosts[h.Name].migrated = f.w.hosts[h.Name].version == string(scripts) })
}

type fakeVolume struct {
	Volume
	w *world
}

func (fakeVolume) Lock(context.Context) (func(), error)                   { return func() {}, nil }
func (fakeVolume) Busy() local.Lease                                      { return "busy" }
func (fakeVolume) Autoscaler() local.Lease                                { return "autoscaler" }
func (fakeVolume) LoadDatabase(context.Context, *plan.Lab) error          { return nil }
func (fakeVolume) DoWithoutController(context.Context, string) error      { return nil }
func (fakeVolume) AddEvent(context.Context, string, string, string) error { return nil }
func (f fakeVolume) KeepPartitions(context.Context) error                 { return f.w.do(func() {}) }
func (f fakeVolume) ReadAll(ctx context.Context) (observed.Stored, error) { return f.Read(ctx) }
func (f fakeVolume) PlaceGPUs(ctx context.Context, node string) error {
	return f.SyncOn(ctx, node, volume.Files)
}
func (f fakeVolume) End(context.Context) error {
	return f.w.do(func() { f.w.note = observed.Change{} })
}
func (f fakeVolume) SaveCopies(context.Context, []string) error {
	return f.w.do(func() { f.w.copy = f.w.data })
}
func (f fakeVolume) DropCopies(context.Context) error { return f.w.do(func() { f.w.copy = "" }) }
func (f fakeVolume) Halt(context.Context, []observed.Host) error {
	return f.w.do(func() { f.w.halted = f.w.next != nil })
}

func (f fakeVolume) Read(context.Context) (stored observed.Stored, err error) {
	err = f.w.do(func() { stored = observed.Stored{Plan: f.w.plan, Unfinished: f.w.note} })
	return stored, err
}

func (f fakeVolume) Begin(_ context.Context, change observed.Change, u *update.Update) error {
	return f.w.call(func() (err error) {
		f.w.note = change
		f.w.update, err = json.Marshal(u)
		return err
	})
}

func (f fakeVolume) UnfinishedUpdate(context.Context) (*update.Update, error) {
	u := new(update.Update)
	return u, f.w.call(func() error { return json.Unmarshal(f.w.update, u) })
}

func (f fakeVolume) LatestSpecs(context.Context, []elastic.Launch) (map[string]config.NodeGroup, error) {
	specs := map[string]config.NodeGroup{}
	return specs, f.w.do(func() {
		for _, h := range f.w.plan.Hosts() {
			specs[h.Name] = h.Group
		}
	})
}

func (f fakeVolume) Write(ctx context.Context, p *plan.Lab, hosts ...plan.Host) error {
	if err := f.WriteHosts(ctx, p, hosts...); err != nil {
		return err
	}
	return f.w.do(func() { f.w.plan = p.Clone() })
}

func (f fakeVolume) WriteMigrated(ctx context.Context, p *plan.Lab) error { return f.Write(ctx, p) }

func (f fakeVolume) WriteHosts(_ context.Context, _ *plan.Lab, hosts ...plan.Host) error {
	return f.w.do(func() {
		for _, h := range hosts {
			f.w.hasPlan[h.Name] = true
		}
	})
}

func (f fakeVolume) Forget(_ context.Context, hosts ...string) error {
	return f.w.do(func() {
		maps.DeleteFunc(f.w.hasPlan, func(name string, _ bool) bool { return slices.Contains(hosts, name) })
	})
}

func (f fakeVolume) Sync(ctx context.Context, what volume.Extent) error {
	return f.SyncOn(ctx, "", what)
}

func (f fakeVolume) SyncOn(_ context.Context, only string, what volume.Extent) error {
	return f.w.do(func() {
		for name, h := range f.w.hosts {
			if what == volume.Files && (only == "" || only == name) {
				h.files = f.w.plan
			}
		}
	})
}

func (f fakeVolume) WriteNext(_ context.Context, p *plan.Lab, _ []observed.Host) error {
	return f.w.do(func() { f.w.next = p.Clone() })
}

func (f fakeVolume) NextInPlace(context.Context, *plan.Lab) error {
	return f.w.call(func() error {
		w := f.w
		if !w.halted {
			return errors.New("none has halted")
		}
		w.plan, w.next, w.halted, w.data, w.hasPlan = w.next, nil, false, "", map[string]bool{}
		for _, h := range w.plan.Hosts() {
			w.hasPlan[h.Name] = true
		}
		for _, h := range w.hosts {
			w.boot(h)
		}
		return nil
	})
}

func (f fakeVolume) DropNext(context.Context) (waits bool, err error) {
	err = f.w.do(func() {
		if waits = f.w.halted; !waits {
			f.w.next = nil
		}
	})
	return waits, err
}

func (f fakeVolume) RestoreCopies(_ context.Context, _, folders []string) error {
	return f.w.call(func() error {
		switch {
		case len(folders) == 0:
		case f.w.copy == "":
			return errors.New("the copy is gone")
		default:
			f.w.data = f.w.copy
		}
		return nil
	})
}

func (f fakeVolume) Control(_ context.Context, verb volume.Verb, name, daemon string) error {
	return f.w.call(func() error {
		switch h := f.w.hosts[name]; {
		case h == nil || h.State != observed.Running:
			return fmt.Errorf("%s does not run", name)
		case verb == volume.Stop:
			delete(h.started, daemon)
		case verb == volume.Start && h.started[daemon] == nil:
			h.started[daemon] = h.files
		}
		return nil
	})
}

type fakeWatch struct {
	Watch
	w *world
}

func (fakeWatch) Runs(context.Context, string, ...string) bool                          { return true }
func (fakeWatch) LiveJobs(context.Context) ([]update.Job, error)                        { return nil, nil }
func (fakeWatch) AnyDeath(context.Context) error                                        { return nil }
func (fakeWatch) PreferDeath(_ context.Context, err error) error                        { return err }
func (fakeWatch) UnlessDead(ctx context.Context, work step) error                       { return work(ctx) }
func (fakeWatch) CountJoins(context.Context, *plan.Lab, progress.Steps) func()          { return func() {} }
func (fakeWatch) AwaitRegistered(context.Context, *plan.Lab, []string, time.Time) error { return nil }
func (f fakeWatch) AwaitTheRest(ctx context.Context, p *plan.Lab) error {
	return f.AwaitNodes(ctx, p, p.DeclaredNodes()...)
}

func (f fakeWatch) WhyNotAsk(_ context.Context, daemon string) error {
	return f.w.call(func() error { return f.w.fault(plan.Controller, daemon) })
}

func (fakeWatch) Wait(ctx context.Context, _ string, _ watch.Logs, condition watch.Condition) error {
	if err := condition(ctx); !errors.Is(err, slurm.ErrNoNode) {
		return err
	}
	return nil
}

func (f fakeWatch) AwaitFirstStarts(ctx context.Context, p *plan.Lab, _ progress.Steps) error {
	return f.AwaitServing(ctx, p, plan.Controller, plan.Slurmctld)
}

func (f fakeWatch) AwaitServing(_ context.Context, _ *plan.Lab, name string, daemons ...string) error {
	return f.w.call(func() (err error) {
		for _, daemon := range daemons {
			err = cmp.Or(err, f.w.fault(name, daemon))
		}
		return err
	})
}

func (f fakeWatch) AwaitNodes(ctx context.Context, p *plan.Lab, names ...string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, f.AwaitServing(ctx, p, name, plan.Slurmd))
	}
	return err
}

func (f fakeWatch) Observe(ctx context.Context) (observed.Lab, error) {
	found, err := f.ObserveForUpdate(ctx)
	return found.Lab, err
}

func (f fakeWatch) ObserveForUpdate(ctx context.Context) (found update.Found, err error) {
	if found.Specs, err = (fakeVolume{w: f.w}).LatestSpecs(ctx, nil); err != nil {
		return found, err
	}
	err = f.w.do(func() {
		found.Plan, found.Hosts, found.Nodes = f.w.plan, map[string]observed.Host{}, map[string]slurm.Node{}
		found.Daemons = map[update.Service]observed.State{}
		for name, h := range f.w.hosts {
			found.Hosts[name], found.Nodes[name] = h.Host, slurm.Node{Name: name, States: []string{slurm.Down}}
			for daemon := range h.started {
				found.Daemons[update.Service{Daemon: daemon, Host: name}] = observed.Running
			}
		}
	})
	return found, err
}

type noSlurm struct{ Slurm }

func (noSlurm) Jobs(context.Context, ...string) ([]slurm.Job, error) { return nil, nil }
func (noSlurm) PolledNodes(context.Context) ([]slurm.Node, error)    { return nil, nil }
func (noSlurm) PolledNode(context.Context, string) (slurm.Node, error) {
	return slurm.Node{}, slurm.ErrNoNode
}
func (noSlurm) UpdateNodes(context.Context, []string, ...string) error { return nil }
