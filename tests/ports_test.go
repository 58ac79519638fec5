//go:build full

package tests

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// startEcho starts a server that answers each client, once that has half-closed, with all that it sent.
func startEcho(t *testing.T, ctx context.Context, on *lab.Container, address string) {
	t.Helper()
	const server = `$| = 1; $s = IO::Socket::INET->new(LocalAddr => shift, Listen => 9) or die $@; print "up\n";
		undef $/; while ($c = $s->accept) { print $c scalar <$c>; close $c }`
	output, sink := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	cmd := on.Command(ctx, "perl", "-MIO::Socket::INET", "-e", server, address)
	cmd.Stdout = sink
	require.NoError(t, cmd.Start())
	go func() { sink.CloseWithError(cmd.Wait()) }()
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	_, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
}

func assertEchoes(t *testing.T, ctx context.Context, conn net.Conn) {
	t.Helper()
	defer func() { _ = conn.Close() }()
	deadline, _ := ctx.Deadline()
	require.NoError(t, conn.SetDeadline(deadline))
	data := make([]byte, 3<<20)
	_, _ = rand.Read(data)
	_, err := conn.Write(data)
	require.NoError(t, err)
	require.NoError(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	got, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, got), "%d bytes of %d", len(got), len(data))
}

func TestPortsAreReachedBothWays(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, smallestLab)
	node := c.Container("node1")
	startEcho(t, ctx, node, "127.0.0.1:8001")
	startEcho(t, ctx, node, "node1:8002")

	t.Run("Dial", func(t *testing.T) {
		for _, port := range []int{8001, 8002} {
			connecting, cancel := context.WithCancel(ctx)
			conn, err := node.Dial(connecting, port)
			cancel()
			require.NoError(t, err)
			assertEchoes(t, ctx, conn)
		}
		unheard := 8001
		if c.Config().Compact {
			unheard = 8003 // Login has node1's ports.
		}
		_, err := c.Login().Dial(ctx, unheard)
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		assert.ErrorContains(t, err, "login:"+strconv.Itoa(unheard))
		_, err = node.Dial(ctx, 65536+8001)
		assert.ErrorContains(t, err, "not a port")
	})

	t.Run("forward, on a remote engine", func(t *testing.T) {
		cmd := slurmlabCommand(t, ctx, "forward", "--name", c.Name(), "node1:8001")
		cmd.Env = append(os.Environ(), "DOCKER_HOST="+engineProxy(t, nil))
		output, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		require.Regexp(t, `^127\.0\.0\.1:\d+\n$`, line)
		address := strings.TrimSpace(line)
		conn, err := net.Dial("tcp", address)
		require.NoError(t, err)
		assertEchoes(t, ctx, conn)

		_, port, _ := net.SplitHostPort(address)
		for want, args := range map[string][]string{
			"port " + port + " of 127.0.0.1 is in use": {"node1:8001", "--port", port},
			`no host "node9"`:                          {"node9:8001"},
			`"node1" is not HOST:PORT`:                 {"node1"},
			`"node1:70000" is not HOST:PORT`:           {"node1:70000"},
			"--port 70000 is not a port":               {"node1:8001", "--port", "70000"},
		} {
			assert.Contains(t, slurmlabFails(t, ctx, append([]string{"forward", "--name", c.Name()}, args...)...), want)
		}

		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(t, cmd.Wait())
		eventually(t, ctx, "the relays to end", func() error {
			_, err := node.Run(ctx, "sh", "-c", "! pgrep -f '^perl -e '")
			return err
		})
	})

	t.Run("the user's machine", func(t *testing.T) {
		if engineAddress(t).Scheme != "unix" || runtime.GOOS != "linux" {
			t.Skip("needs a local engine on Linux, where the lab's gateway is this machine")
		}
		containers, err := c.Containers(ctx)
		require.NoError(t, err)
		inspected, err := engineWitness(t).ContainerInspect(ctx, containers[0].ID, client.ContainerInspectOptions{})
		require.NoError(t, err)
		var gateway string
		for _, network := range inspected.Container.NetworkSettings.Networks {
			gateway = network.Gateway.String()
		}
		require.Equal(t, gateway, strings.Fields(run(t, ctx, node, "getent", "-s", "files", "hosts", "host.docker.internal"))[0])
		listener, err := net.Listen("tcp", gateway+":0")
		require.NoError(t, err)
		defer func() { _ = listener.Close() }()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.WriteString(conn, "from home")
				_ = conn.Close()
			}
		}()
		port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		assert.Equal(t, "from home", run(t, ctx, node, "bash", "-c", "cat </dev/tcp/host.docker.internal/"+port))
	})
}
