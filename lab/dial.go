package lab

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/tunnel"
)

// Dial connects to a TCP port of the host, on its own address or else on its loopback. The connection goes through
// the engine, so it also works on a remote engine, in an isolated lab and after [Container.Isolate].
//
// Packed hosts share their container's ports. With Config.SSH, 22 still leads to this host's own sshd.
//
// ctx bounds only the connecting. If nothing listens, the error wraps [syscall.ECONNREFUSED].
// The connection has deadlines, and a method CloseWrite as [net.TCPConn] has.
func (c *Container) Dial(ctx context.Context, port int) (net.Conn, error) {
	address := tunnel.Address(net.JoinHostPort(c.name, strconv.Itoa(port)))
	failed := func(err error) error { return &net.OpError{Op: "dial", Net: "tcp", Addr: address, Err: err} }
	if port < 1 || port > 65535 {
		return nil, failed(fmt.Errorf("%d is not a port from 1 to 65535", port))
	}
	if err := c.cluster.plan().CheckCurrent(); err != nil {
		return nil, failed(err)
	}
	if port == plan.SSHPort {
		port = c.cluster.plan().SSHPortOf(c.name)
	}
	process, err := c.cluster.hosts.Exec(ctx, c.name, engine.ExecSpec{Command: tunnel.Command(c.name, port), Stdin: true})
	if err != nil {
		return nil, failed(err)
	}
	conn, err := tunnel.Open(ctx, process, address)
	if err != nil {
		return nil, failed(err)
	}
	return conn, nil
}

// loopbackAddress is where this machine reaches a daemon's published port. Where the engine publishes none,
// or does so on another machine, this process serves it until Close.
func (c *Container) loopbackAddress(ctx context.Context, daemon string, port int) (string, error) {
	hosts, forwards := c.cluster.hosts, &c.cluster.forwards
	h, err := hosts.Find(ctx, c.name)
	if err != nil {
		return "", err
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		// A host that is cut off must be so for its clients too.
		if h, err := hosts.Find(ctx, c.name); err == nil && h.Isolated {
			return nil, fmt.Errorf("%s is isolated", c.name)
		}
		return c.Dial(ctx, port)
	}
	if c.cluster.plan().Config.Isolated {
		return forwards.Ensure(daemon, 0, dial)
	}
	published := h.Published[port]
	if published == 0 {
		return "", fmt.Errorf("%s has no port while %s is %s", daemon, c.name, h.Condition())
	}
	if hosts.Engine().Remote() {
		// If the port is taken here, the engine is on this machine after all, or the user forwards it already.
		_, _ = forwards.Ensure(daemon, published, dial)
	}
	return "127.0.0.1:" + strconv.Itoa(published), nil
}
