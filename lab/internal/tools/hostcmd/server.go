// Package hostcmd makes Slurm's clients programs of this machine, which run on a lab's login host.
//
// Each is a small script that runs this program again, as a [shim]. The shim hands its call to the [Server] of the process
// that holds the lab, which has an [attendant] run it. A shim that finds no server is its own.
package hostcmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd/attendant"
)

// Options say how a lab's commands are served.
type Options struct {
	// Folder gets a folder "bin" with the commands, in place of any that an earlier server left.
	Folder string
	// User is who they act as.
	User string
	// Work is where a job runs if its caller's folder is not shared. Empty means /shared.
	Work string
	// Hook may be nil.
	Hook Hook
}

// A Server runs the calls of one lab's commands, through resets and restarts.
type Server struct {
	relay
	address  address
	bin      string
	machine  string
	listener net.Listener
	remove   func() error
	cancel   context.CancelFunc
	calls    sync.WaitGroup
}

// Serve writes the commands, and serves them until Close. ctx bounds only the start.
func Serve(ctx context.Context, c *lab.Cluster, options Options) (*Server, error) {
	a, err := addressOf(ctx, c)
	if err != nil {
		return nil, err
	}
	a.User, a.Work, a.Shared = options.User, options.Work, backstage.Of(c).Hosts.Plan().Config.HostFolders
	s := &Server{relay: newRelay(c, options.User, options.Hook), machine: MachineAddress(c)}
	if s.bin, err = binIn(options.Folder); err != nil {
		return nil, err
	}
	if a.Socket, err = s.listen(); err != nil {
		return nil, fmt.Errorf("serve Slurm's commands: %w", err)
	}
	s.address = a
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.calls.Go(func() { s.accept(ctx) })
	if err := a.writeCommands(s.bin); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newRelay(c *lab.Cluster, user string, hook Hook) relay {
	parts := backstage.Of(c)
	if hook == nil {
		hook = func(_ context.Context, _ *Call, run func() Result) { run() }
	}
	return relay{user: user, hook: hook, guard: parts.Guard, pool: attendant.NewPool(parts.Hosts)}
}

// listen puts the socket in a folder that only this user can enter.
func (s *Server) listen() (socket string, err error) {
	parent := os.TempDir()
	// A socket's path has at most 103 bytes on macOS.
	if len(parent) > 60 || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	folder, remove, err := shutdown.TempDir(parent, "slurmlab-socket-")
	if err != nil {
		return "", err
	}
	socket, s.remove = filepath.Join(folder, "calls"), remove
	if s.listener, err = net.Listen("unix", socket); err != nil {
		return "", errors.Join(err, remove())
	}
	return socket, nil
}

func (s *Server) accept(ctx context.Context) {
	// If it cannot accept, as when files run out, the shims had better be their own servers than wait.
	defer func() { _ = s.listener.Close() }()
	for {
		caller, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.calls.Go(func() { s.serve(ctx, caller) })
	}
}

// Bin is the folder that holds the commands. Each knows its lab, and needs no variable.
func (s *Server) Bin() string { return s.bin }

// Close kills the commands that still run, and waits for their hooks. Later calls reach the lab by themselves.
func (s *Server) Close() error {
	_ = s.listener.Close()
	s.cancel()
	s.calls.Wait()
	s.pool.Empty()
	return s.remove()
}
