package hosts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// A container keeps the folder of the host that lay at a path when it started, whatever lies there later.

// CheckStart fails if a container that started now would have other folders of the host than those that run.
// Make and Start ask it too; a change of several steps asks before its first.
func (s *Set) CheckStart(ctx context.Context) error {
	if s.Plan().Config.Compact || len(s.hostMounts()) == 0 {
		return nil
	}
	asked, err := s.QueryHost(ctx)
	if errors.Is(err, ErrAllStopped) || errors.Is(err, ErrNoLab) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.checkFolders(ctx, asked)
}

// CheckFolders fails if any running container has a folder that the host no longer has at that path.
func (s *Set) CheckFolders(ctx context.Context) error {
	if len(s.hostMounts()) == 0 {
		return nil
	}
	found, err := s.Containers(ctx)
	if err != nil {
		return err
	}
	// On-demand nodes may go at any moment, and each was checked when it came.
	lasting := map[string]bool{}
	for _, h := range s.Plan().Hosts() {
		lasting[h.Container] = true
	}
	var all errgroup.Group
	all.SetLimit(s.AtOnce())
	for _, c := range found {
		if c.State == observed.Running && lasting[c.Name] {
			all.Go(func() error { return s.checkFolders(ctx, c.Name) })
		}
	}
	return all.Wait()
}

func (s *Set) hostMounts() []platform.Mount {
	return slices.DeleteFunc(s.Plan().Mounts(), func(m platform.Mount) bool { return m.HostFolder == "" })
}

func (s *Set) checkFolders(ctx context.Context, container string) error {
	mounts := s.hostMounts()
	var targets []string
	for _, m := range mounts {
		targets = append(targets, m.Target)
	}
	has, err := identities(targets, func(argv ...string) ([]byte, error) {
		return s.runIn(ctx, container, session.Request{Dir: "/", Argv: argv})
	})
	if err != nil {
		return err
	}
	for i, m := range mounts {
		// A mount point is missing if the lab itself has renamed a folder above it.
		if has[i] == missing || has[i] == identityHere(m.HostFolder) {
			continue
		}
		// An engine in a virtual machine has numbers of its own, so a new mount decides.
		switch now, err := s.identityOnEngine(ctx, m.HostFolder); {
		case err != nil:
			return fmt.Errorf("%s, which the lab has mounted, can no longer be mounted; if it was removed, put it back: %w", m.HostFolder, err)
		case !sameFile(has[i], now, s.engine.Info.InVM):
			return fmt.Errorf("%s was replaced on this machine, and %s still has the old one, which a host that starts now would not see. "+
				"Put the old one back, or give every host the new one: `docker stop $(docker ps -qf label=%s)`, then `slurmlab up --name %s`",
				m.Target, container, plan.LabelLab+"="+s.name, s.name)
		}
	}
	return nil
}

const missing = "missing"

// identities gives "DEVICE:INODE" of each path, in the container in which run runs commands.
func identities(paths []string, run func(argv ...string) ([]byte, error)) ([]string, error) {
	const script = `for path; do stat -L -c %d:%i -- "$path" 2>/dev/null || echo ` + missing + `; done`
	out, err := run(append([]string{"sh", "-c", script, "identities"}, paths...)...)
	found := strings.Fields(string(out))
	if err == nil && len(found) != len(paths) {
		err = fmt.Errorf("unexpected answer %.80q", out)
	}
	if err != nil {
		return nil, fmt.Errorf("look at the shared folders: %w", err)
	}
	return found, nil
}

func identityHere(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return missing
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev) + ":" + strconv.FormatUint(stat.Ino, 10)
}

func (s *Set) identityOnEngine(ctx context.Context, path string) (string, error) {
	const target = "/mnt/shared"
	p := s.Plan()
	id, err := s.engine.StartVisitorWith(ctx, p.ImageID, p.Labels(), platform.Mount{HostFolder: path, Target: target, ReadOnly: true}, local.Stretch(time.Minute))
	if err != nil {
		return "", err
	}
	visitor, err := s.enter(ctx, id)
	if err != nil {
		return "", err
	}
	defer visitor.Close(ctx)
	found, err := identities([]string{target}, func(argv ...string) ([]byte, error) { return visitor.Run(ctx, nil, argv...) })
	if err != nil {
		return "", err
	}
	return found[0], nil
}

// sameFile leaves out the device in a virtual machine, which may give each mount its own.
func sameFile(a, b string, inVM bool) bool {
	_, inodeA, _ := strings.Cut(a, ":")
	_, inodeB, _ := strings.Cut(b, ":")
	return a == b || inVM && inodeA == inodeB
}
