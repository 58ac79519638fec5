package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// The image's "pack" and "within" are to a packed host what the engine is to a container.

// packs is what this process knows of the lab's packs.
type packs struct {
	mu sync.Mutex
	// holder gives the pack in which a host was last seen, which saves a look before each command.
	holder map[string]string
	// locks keep an empty pack from being removed while a host is made in it.
	locks map[string]*sync.Mutex
}

func (p *packs) holderOf(host string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.holder[host]
}

func (p *packs) note(host, pack string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.holder == nil {
		p.holder = map[string]string{}
	}
	p.holder[host] = pack
}

func (p *packs) lock(pack string) (unlock func()) {
	p.mu.Lock()
	if p.locks == nil {
		p.locks = map[string]*sync.Mutex{}
	}
	if p.locks[pack] == nil {
		p.locks[pack] = new(sync.Mutex)
	}
	lock := p.locks[pack]
	p.mu.Unlock()
	lock.Lock()
	return lock.Unlock
}

func (s *Set) tellPack(ctx context.Context, pack, verb string, hosts ...string) ([]byte, error) {
	out, err := s.runIn(ctx, pack, session.Request{Dir: "/", Argv: slices.Concat([]string{plan.ScriptDir + "/pack", verb}, hosts)})
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Stderr != "" {
		err = fmt.Errorf("in the container %s: %s", pack, strings.TrimSpace(exit.Stderr))
	}
	return out, err
}

// hostsIn returns those of a pack's hosts that have these names, or all. Of a pack that cannot be asked, the plan tells.
func (s *Set) hostsIn(ctx context.Context, pack observed.Host, names ...string) (hosts []observed.Host, err error) {
	add := func(name string, role plan.Role, state observed.State) {
		h := pack
		// A pack that was made and is about to start has not exited, nor have its hosts.
		h.Name, h.Role, h.State, h.Exited = name, role, state, pack.Exited || state == observed.Stopped && pack.State == observed.Running
		s.packs.note(name, pack.Name)
		hosts = append(hosts, h)
	}
	if pack.State != observed.Running {
		for _, h := range s.Plan().Hosts() {
			if h.Container == pack.Name && (names == nil || slices.Contains(names, h.Name)) {
				add(h.Name, h.Role, pack.State)
			}
		}
		return hosts, nil
	}
	out, err := s.tellPack(ctx, pack.Name, "list", names...)
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			add(fields[0], plan.Role(fields[1]), observed.State(fields[2]))
		}
	}
	return hosts, err
}

// unpack puts its hosts, or those with these names, in place of each pack.
func (s *Set) unpack(ctx context.Context, containers []observed.Host, names ...string) ([]observed.Host, error) {
	found := make([][]observed.Host, len(containers))
	var all errgroup.Group
	for i, c := range containers {
		if found[i] = containers[i : i+1]; c.Role == plan.RolePack {
			all.Go(func() (err error) {
				found[i], err = s.hostsIn(ctx, c, names...)
				return err
			})
		}
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	return inOrder(slices.Concat(found...)), nil
}

// within is the command line that runs a request in a packed host.
func within(host string, request session.Request) []string {
	env, argv := session.SplitEnv(request.Argv)
	return slices.Concat([]string{plan.ScriptDir + "/within", host, request.User, request.Dir}, env, []string{"--"}, argv)
}

var errLeftPack = errors.New("the host is no longer in that pack")

func (s *Set) runPacked(ctx context.Context, pack, host string, request session.Request) ([]byte, error) {
	open, err := s.session(ctx, pack)
	if err != nil {
		if ctx.Err() == nil && !errors.Is(err, ErrClosed) {
			err = errors.Join(errLeftPack, err)
		}
		return nil, err
	}
	result, err := open.Run(ctx, session.Request{Dir: "/", Argv: within(host, request), Stdin: request.Stdin})
	if state, refused := strings.CutPrefix(strings.TrimSpace(string(result.Stderr)), "packed host: "); refused && result.Code == 125 {
		if state == "absent" {
			return nil, errLeftPack
		}
		return nil, fmt.Errorf("%s is %s", host, state)
	}
	return outcome(host, request, result, err)
}

// startInPack makes or starts hosts in a pack that runs.
func (s *Set) startInPack(ctx context.Context, pack string, hosts ...plan.Host) error {
	var words []string
	for _, h := range hosts {
		words = append(words, h.Name+":"+string(h.Role))
		s.packs.note(h.Name, pack)
	}
	_, err := s.tellPack(ctx, pack, "start", words...)
	return err
}

// wakePack has a pack running, if it exists, and reports whether it does. The caller holds its lock.
func (s *Set) wakePack(ctx context.Context, name string) (exists bool, err error) {
	containers, err := s.Containers(ctx)
	i := slices.IndexFunc(containers, func(c observed.Host) bool { return c.Name == name })
	switch {
	case i < 0:
		return false, err
	case containers[i].State == observed.Stopped:
		return true, s.Start(ctx, containers[i])
	case containers[i].State == observed.Paused:
		return true, s.Resume(ctx, containers[i])
	}
	return true, nil
}

// actInPack applies one of the pack script's verbs to a host.
func (s *Set) actInPack(ctx context.Context, verb string, h observed.Host) error {
	unlock := s.packs.lock(h.Container)
	_, err := s.wakePack(ctx, h.Container)
	if unlock(); err != nil {
		return err
	}
	if verb == "start" {
		return s.startInPack(ctx, h.Container, plan.Host{Name: h.Name, Role: h.Role})
	}
	_, err = s.tellPack(ctx, h.Container, verb, h.Name)
	return err
}

// removeFromPack removes hosts, and their pack with the last of them.
func (s *Set) removeFromPack(ctx context.Context, pack string, hosts []string) error {
	defer s.packs.lock(pack)()
	if exists, err := s.wakePack(ctx, pack); !exists || err != nil {
		return err
	}
	if _, err := s.tellPack(ctx, pack, "remove", hosts...); err != nil {
		return err
	}
	if left, err := s.tellPack(ctx, pack, "list"); err != nil || len(left) > 0 {
		return err
	}
	return s.RemoveContainers(ctx, func(name string) bool { return name == pack })
}
