package hostrun

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

// stayingPlace is that of a lab which is up, with its shims in own. With no user, each call is the caller's.
func stayingPlace(ctx context.Context, c *lab.Cluster, user, own string) (place, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return place{}, err
	}
	if own, err = filepath.Abs(own); err != nil {
		return place{}, err
	}
	if strings.ContainsRune(own, filepath.ListSeparator) {
		return place{}, fmt.Errorf("the commands would be in %s, and a PATH cannot hold a name with a colon", own)
	}
	tls, err := e.TLS()
	return place{Engine: e.Info.Host, TLS: tls, Lab: c.Name(), User: user, Folders: []string{config.SharedFolder, own}, Stays: true}, err
}

// asNow fills in what the shims of a lab that stays leave out, since the lab may be reset or made again under them.
func (p place) asNow(ctx context.Context, cfg lab.Config) place {
	p.Folders = slices.Concat(p.Folders[:2], cfg.HostFolders)
	if p.User == "" {
		p.User = CallerIn(ctx, cfg)
	}
	return p
}

// shared are the folders that this machine and the lab both see.
func (p place) shared() []string {
	if p.Stays {
		return p.Folders[2:]
	}
	return p.Folders
}

func (p place) shareOption() string {
	if p.Stays {
		return "up --share"
	}
	return "--share"
}

// CallerIn is who this process's user is in a running lab.
func CallerIn(ctx context.Context, cfg lab.Config) string {
	_, name := usersFor(cfg.Users, callerName(ctx, cfg))
	return name
}

// OuterJob names the variables of a real cluster's job that this process is in. srun would look for that job in the lab.
func OuterJob(environment []string) []string {
	var names []string
	for _, entry := range environment {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "SLURM_") {
			names = append(names, name)
		}
	}
	if !slices.Contains(names, "SLURM_JOB_ID") {
		return nil
	}
	return names
}

func withoutOuterJob(environment []string) []string {
	names := OuterJob(environment)
	return slices.DeleteFunc(environment, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// RunIn is [Run] against a lab that is up, and leaves it so.
func RunIn(ctx context.Context, c *lab.Cluster, envs []*venv.Env, argv []string) (code int, err error) {
	if code, err := findCommand(argv[0]); err != nil {
		return code, err
	}
	own, remove, err := shutdown.TempDir("", "slurmlab-")
	if err != nil {
		return LabFailed, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	p, err := stayingPlace(ctx, c, CallerIn(ctx, c.Config()), own)
	if err != nil {
		return LabFailed, err
	}
	if err := p.install(); err != nil {
		return LabFailed, err
	}
	code, _, err = p.runWatched(ctx, c, envs, argv)
	return code, err
}

// Install writes shims that act as user, under the empty folder own. It returns their folder, and this process's
// environment as a program that is to use them needs it.
func Install(ctx context.Context, c *lab.Cluster, user, own string) (bin string, environment []string, err error) {
	p, err := stayingPlace(ctx, c, user, own)
	if err != nil {
		return "", nil, err
	}
	// A child that another goroutine forks would hold a shim open for writing, and the shim could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return p.bin(), p.hostEnvironment(os.Environ()), p.install()
}

// LastingPath writes shims in the cache folder, and returns the PATH with them first and no other lab's.
// They outlast the lab: without them, a shell that still has that PATH might reach a real cluster.
func LastingPath(ctx context.Context, c *lab.Cluster) (string, error) {
	parent, err := local.Dir("commands")
	if err != nil {
		return "", err
	}
	p, err := stayingPlace(ctx, c, "", parent)
	if err != nil {
		return "", err
	}
	// Labs on two engines may have one name.
	p.Folders[1] = filepath.Join(parent, fmt.Sprintf("%s.%.4x", p.Lab, sha256.Sum256([]byte(p.Engine))))
	if err := p.replaceShims(); err != nil {
		return "", err
	}
	others := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return filetree.Within(folder, parent) })
	return strings.Join(append([]string{p.bin()}, others...), ":"), nil
}

// replaceShims is safe while others run them, or do the same.
func (p place) replaceShims() error {
	if err := os.MkdirAll(p.bin(), 0o700); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(p.own(), "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(fresh) }()
	if err := p.writeShims(fresh); err != nil {
		return err
	}
	for _, name := range slurm.Clients() {
		if err := os.Rename(filepath.Join(fresh, name), filepath.Join(p.bin(), name)); err != nil {
			return err
		}
	}
	return nil
}
