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
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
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

// Run starts a lab, runs argv on this machine and removes the lab. It returns the exit code to end with, also beside an error.
// The lab sees the working folder, a temporary folder, cfg.HostFolders and envs. ctx bounds only the start.
func Run(ctx context.Context, cfg lab.Config, envs []*venv.Env, argv []string) (code int, err error) {
	if code, err := findCommand(argv[0]); err != nil {
		return code, err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return LabFailed, err
	}
	if !strings.HasPrefix(e.Info.Host, "unix://") {
		return LabFailed, fmt.Errorf("%s, and %s is not a local socket; `slurmlab up` and `slurmlab test` work with any engine", needsLocalEngine, e.Info.Host)
	}
	own, remove, err := mountableTempDir(e.Info)
	if err != nil {
		return LabFailed, err
	}
	// A lab that is kept still mounts the folder.
	kept := false
	defer func() {
		if !kept {
			err = errors.Join(err, remove())
		}
	}()
	p := place{}
	if p.Folders, err = realFolders(append([]string{".", own}, cfg.HostFolders...)); err != nil {
		return LabFailed, err
	}
	warnOfLinks(os.Stderr, cfg.HostFolders, p.Folders[2:])

	cfg.HostFolders = filetree.Outermost(p.Folders)
	cfg.Users, p.User = hostcmd.Users(ctx, cfg)
	venv.Mount(&cfg, envs)
	c, err := lab.Start(ctx, cfg)
	if err != nil {
		return LabFailed, explainStart(err, needsLocalEngine, "; work in another one")
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := p.serve(ctx, c); err != nil {
		return LabFailed, err
	}
	defer func() { err = errors.Join(err, p.commands.Close()) }()
	if _, err := c.As(p.User).Login().Run(ctx, "test", "-d", p.bin()); err != nil {
		return LabFailed, fmt.Errorf("%s, and the lab does not see this machine's %s: %w", needsLocalEngine, p.own(), err)
	}
	code, kept, err = p.runWatched(ctx, c, envs, argv)
	return code, err
}

// mountableTempDir is in the cache for an engine in a virtual machine, since Colima shares only the home folder.
func mountableTempDir(on platform.Engine) (folder string, remove func() error, err error) {
	var parent string
	if on.InVM {
		if parent, err = local.Dir("run"); err != nil {
			return "", nil, err
		}
	}
	return shutdown.TempDir(parent, "slurmlab-")
}

func findCommand(name string) (code int, err error) {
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

func (p place) runHostCommand(ctx context.Context, argv []string) (int, error) {
	signals := make(chan os.Signal, 8)
	for _, each := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(each) { // as nohup has it
			signal.Notify(signals, each)
		}
	}
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return LabFailed, err
	}

	command := exec.Command(argv[0], argv[1:]...)
	if slices.Contains(hostcmd.Names(), argv[0]) {
		command = exec.Command(filepath.Join(p.bin(), argv[0]), argv[1:]...)
	}
	if errors.Is(command.Err, exec.ErrDot) {
		command.Err = nil // A shell would run it too.
	}
	command.Env = p.hostEnvironment(os.Environ())
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		return cannotStart, err
	}
	finished := make(chan error, 1)
	go func() { finished <- command.Wait() }()
	for {
		select {
		case caught := <-signals:
			// A terminal has sent its Ctrl-C to the command as well, and srun takes two for an order to abort.
			if fromKeyboard := caught == syscall.SIGINT || caught == syscall.SIGQUIT; !fromKeyboard || !inForeground() {
				_ = command.Process.Signal(caught) // It may have just ended.
			}
		case err := <-finished:
			if command.ProcessState == nil {
				return LabFailed, err
			}
			if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return command.ProcessState.ExitCode(), nil
		}
	}
}

func inForeground() bool {
	for stream := range 3 {
		if group, err := unix.IoctlGetInt(stream, unix.TIOCGPGRP); err == nil {
			return group == syscall.Getpgrp()
		}
	}
	return false
}
