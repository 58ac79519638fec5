package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/tunnel"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func forwardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forward HOST:PORT",
		Short: "Reach a port in the lab from this machine",
		Long:  "Print an address on 127.0.0.1 that leads to a TCP port of one of the lab's hosts, and serve it until interrupted.",
		Example: `  slurmlab forward node1:8888
  slurmlab forward controller:6820 --port 6820`,
		Args: namedArguments("HOST:PORT"),
	}
	nearPort := cmd.Flags().Int("port", 0, "the port `N` of 127.0.0.1 to serve (default: any that is free)")
	stdio := cmd.Flags().Bool("stdio", false, "carry one connection over standard input and output, as ssh's ProxyCommand needs")
	cmd.MarkFlagsMutuallyExclusive("port", "stdio")
	var host string
	var port int
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if *nearPort < 0 || *nearPort > 65535 {
			return fmt.Errorf("--port %d is not a port from 1 to 65535", *nearPort)
		}
		host, port, err = parseHostPort(args[0])
		return err
	}
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		if *stdio {
			return forwardStreams(ctx, c.Container(host), port)
		}
		if err := checkHost(ctx, c, host); err != nil {
			return err
		}
		return forwardPort(ctx, c.Container(host), port, *nearPort)
	})
}

func parseHostPort(text string) (string, int, error) {
	host, digits, _ := net.SplitHostPort(text)
	port, err := strconv.ParseUint(digits, 10, 16)
	if host == "" || err != nil || port == 0 {
		return "", 0, fmt.Errorf("%.80q is not HOST:PORT with a port from 1 to 65535, such as node1:8888", text)
	}
	return host, int(port), nil
}

// checkHost lets pass a host that is down, or that a pool has yet to launch.
func checkHost(ctx context.Context, c *lab.Cluster, host string) error {
	names, err := hostNames(ctx, c, func(lab.Role) bool { return true })
	if err == nil && !slices.Contains(names, host) {
		return fmt.Errorf("the lab has no host %.80q, only %s", host, slurm.CompressHostList(names))
	}
	return err
}

// hostNames are those of the hosts that exist and of the nodes that are only declared, by role.
func hostNames(ctx context.Context, c *lab.Cluster, wanted func(lab.Role) bool) ([]string, error) {
	existing, err := c.Containers(ctx)
	var names []string
	for _, each := range existing {
		if wanted(each.Role) {
			names = append(names, each.Name)
		}
	}
	for _, group := range c.Config().Nodes {
		names = append(names, config.NodeGroup{Name: group.Name, Names: group.Names, Count: group.Count, Max: group.Max}.HostNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func forwardPort(ctx context.Context, host *lab.Container, port, nearPort int) error {
	listener, err := tunnel.Listen(nearPort)
	if err != nil {
		return fmt.Errorf("%w; choose another with --port, or leave that out", err)
	}
	if _, err := fmt.Println(listener.Addr()); err != nil {
		return errors.Join(err, listener.Close())
	}
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = tunnel.Serve(serving, listener, func(ctx context.Context) (net.Conn, error) {
		conn, err := host.Dial(ctx, port)
		if errors.Is(err, lab.ErrNoLab) {
			stop(err)
		} else if err != nil && ctx.Err() == nil {
			say("slurmlab: %v", err)
		}
		return conn, err
	})
	if cause := context.Cause(serving); errors.Is(cause, lab.ErrNoLab) {
		return cause
	}
	return err
}

// forwardStreams ends when the peer has, since the end of this program is the only way to tell its caller.
func forwardStreams(ctx context.Context, host *lab.Container, port int) error {
	conn, err := host.Dial(ctx, port)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	go func() { _ = tunnel.Send(conn, os.Stdin) }() // A failure shows in the other direction.
	_, err = io.Copy(os.Stdout, conn)
	return err
}
