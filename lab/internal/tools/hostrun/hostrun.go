// Package hostrun makes this machine a login node of a lab, for the life of one command.
//
// The command finds the sbatch, srun and so on of package hostcmd first on its PATH.
package hostrun

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostrun/venv"
)

// Exit codes for a command that never ran, as env and timeout have them.
const (
	LabFailed   = 125
	cannotStart = 126
	notFound    = 127
)

const needsLocalEngine = "run shares folders by bind mounts, so it needs an engine on this machine"

// A Login is this machine as a login node of one lab. It runs one command at a time.
type Login struct {
	Cluster *lab.Cluster

	user string
	// stays is set for a lab that was up already. It sees neither work nor own.
	stays bool
	// own has the commands and $TMPDIR. Close removes it, unless keepOwn is set.
	work, own string
	removeOwn func() error
	keepOwn   bool
	// unchecked are the environments that have yet to be tried in the lab.
	unchecked []*venv.Env
}

func (l *Login) tmp() string { return filepath.Join(l.own, "tmp") }

// Start starts a lab that sees the folder work, a temporary folder, cfg.HostFolders and envs. ctx bounds only the start.
func Start(ctx context.Context, cfg lab.Config, work string, envs []*venv.Env) (_ *Login, err error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(e.Info.Host, "unix://") {
		return nil, fmt.Errorf("%s, and %s is not a local socket; `slurmlab up` and `slurmlab test` work with any engine", needsLocalEngine, e.Info.Host)
	}
	own, remove, err := TempDir(ctx)
	if err != nil {
		return nil, err
	}
	l := &Login{unchecked: envs, removeOwn: remove}
	defer func() {
		if err != nil {
			err = errors.Join(err, l.Close())
		}
	}()
	folders, err := realFolders(append([]string{work, own}, cfg.HostFolders...))
	if err != nil {
		return nil, err
	}
	warnOfLinks(os.Stderr, cfg.HostFolders, folders[2:])
	l.work, l.own, cfg.HostFolders = folders[0], folders[1], filetree.Outermost(folders)
	if err := os.Mkdir(l.tmp(), 0o700); err != nil {
		return nil, err
	}
	cfg.Users, l.user = hostcmd.Users(ctx, cfg)
	venv.Mount(&cfg, envs)
	if l.Cluster, err = lab.Start(ctx, cfg); err != nil {
		return nil, explainStart(err, needsLocalEngine, "; work in another one")
	}
	if _, err := l.Cluster.As(l.user).Login().Run(ctx, "test", "-d", l.tmp()); err != nil {
		return nil, fmt.Errorf("%s, and the lab does not see this machine's %s: %w", needsLocalEngine, l.own, err)
	}
	return l, nil
}

// Attach is [Start] for a lab that is up, and stays. envs are only checked.
func Attach(ctx context.Context, c *lab.Cluster, envs []*venv.Env) (*Login, error) {
	own, remove, err := shutdown.TempDir("", "slurmlab-")
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &Login{Cluster: c, user: hostcmd.CallerIn(ctx, c.Config()), stays: true, own: own, removeOwn: remove, unchecked: envs}, nil
}

// Close closes the Cluster, and removes $TMPDIR.
func (l *Login) Close() (err error) {
	if l.Cluster != nil {
		err = l.Cluster.Close()
	}
	if l.keepOwn {
		return err
	}
	return errors.Join(err, l.removeOwn())
}

// TempDir makes a folder that a lab can mount. It is in the cache for an engine in a virtual machine, since Colima shares only the home folder.
func TempDir(ctx context.Context) (folder string, remove func() error, err error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return "", nil, err
	}
	var parent string
	if e.Info.InVM {
		if parent, err = local.Dir("run"); err != nil {
			return "", nil, err
		}
	}
	return shutdown.TempDir(parent, "slurmlab-")
}

// FindCommand fails, with the exit code to end with, for a program that cannot be run.
func FindCommand(name string) (code int, err error) {
	switch _, err := exec.LookPath(name); {
	case err == nil || errors.Is(err, exec.ErrDot) || slices.Contains(hostcmd.Names(), name):
		return 0, nil
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return notFound, fmt.Errorf("%s: command not found", name)
	default:
		return cannotStart, err
	}
}

// realFolders are absolute and free of links, as a process sees its working folder.
func realFolders(names []string) ([]string, error) {
	var folders []string
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot share %q with the lab: it is not a folder", name)
		}
		folder, err := realPath(name)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

func realPath(name string) (string, error) {
	if !filepath.IsAbs(name) {
		// Not filepath.Abs, whose $PWD may lead through a link, and from there ".." is elsewhere.
		here, err := syscall.Getwd()
		if err != nil {
			return "", fmt.Errorf("find the working folder: %w", err)
		}
		name = here + "/" + name
	}
	return filepath.EvalSymlinks(name)
}
