package tunnel

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A localProcess is the real relay, run on this machine.
type localProcess struct {
	io.WriteCloser
	cmd    *exec.Cmd
	stdout io.Reader
	ended  chan struct{}
}

func (p *localProcess) CloseStdin() error { return p.WriteCloser.Close() }
func (p *localProcess) Close()            { _ = p.CloseStdin() }
func (p *localProcess) kill()             { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }

func (p *localProcess) CopyOutput(stdout, _ io.Writer) error {
	defer close(p.ended)
	_, err := io.Copy(stdout, p.stdout)
	_ = p.cmd.Wait()
	return err
}

func start(t *testing.T, argv ...string) *localProcess {
	if strings.HasSuffix(argv[0], "/relay") {
		argv = append([]string{"perl", "../../../../images/rootfs" + argv[0]}, argv[1:]...)
	}
	p := &localProcess{cmd: exec.Command(argv[0], argv[1:]...), ended: make(chan struct{})}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.WriteCloser, _ = p.cmd.StdinPipe()
	p.stdout, _ = p.cmd.StdoutPipe()
	assert.NoError(t, p.cmd.Start())
	t.Cleanup(func() {
		select {
		case <-p.ended:
		case <-time.After(time.Minute):
			t.Error("the relay outlived its connection")
			p.kill()
		}
	})
	return p
}

func listen(t *testing.T) (*net.TCPListener, int) {
	listener, err := Listen(0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

func accept(t *testing.T, listener *net.TCPListener, client net.Conn) *net.TCPConn {
	require.NoError(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	server, err := listener.AcceptTCP()
	require.NoError(t, err)
	for _, end := range []net.Conn{client, server} {
		require.NoError(t, end.SetDeadline(time.Now().Add(time.Minute)))
		t.Cleanup(func() { _ = end.Close() })
	}
	return server
}

func direct(t *testing.T) (halfCloser, *net.TCPConn) {
	listener, port := listen(t)
	client, err := Open(t.Context(), start(t, Command("127.0.0.1", port)...), "far:1")
	require.NoError(t, err)
	return client, accept(t, listener, client)
}

func forwarded(t *testing.T) (halfCloser, *net.TCPConn) {
	listener, port := listen(t)
	process := start(t, Command("127.0.0.1", port)...)
	var forwards Forwards
	t.Cleanup(forwards.Close)
	address, err := forwards.Ensure("a", 0, func(ctx context.Context) (net.Conn, error) { return Open(ctx, process, "far:1") })
	require.NoError(t, err)
	client, err := net.Dial("tcp", address)
	require.NoError(t, err)
	return client.(*net.TCPConn), accept(t, listener, client)
}

func eachWay(t *testing.T, test func(t *testing.T, client halfCloser, server *net.TCPConn)) {
	for name, connect := range map[string]func(*testing.T) (halfCloser, *net.TCPConn){"direct": direct, "forwarded": forwarded} {
		t.Run(name, func(t *testing.T) {
			client, server := connect(t)
			test(t, client, server)
		})
	}
}

// pass sends more than any buffer on the way holds, and then ends the sending.
func pass(t *testing.T, from io.Writer, end func() error, to io.Reader) {
	data := make([]byte, 8<<20)
	_, _ = rand.Read(data)
	var sending sync.WaitGroup
	sending.Go(func() {
		_, err := from.Write(data)
		assert.NoError(t, err)
		assert.NoError(t, end())
	})
	got, err := io.ReadAll(to)
	sending.Wait()
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, got), "%d bytes of %d", len(got), len(data))
}

func TestClientHalfClosesFirst(t *testing.T) {
	eachWay(t, func(t *testing.T, client halfCloser, server *net.TCPConn) {
		pass(t, client, client.CloseWrite, server)
		pass(t, server, server.Close, client)
	})
}

func TestServerHalfClosesFirst(t *testing.T) {
	eachWay(t, func(t *testing.T, client halfCloser, server *net.TCPConn) {
		pass(t, server, server.CloseWrite, client)
		pass(t, client, client.Close, server)
	})
}

func TestAResetIsNotTheEndOfTheData(t *testing.T) {
	eachWay(t, func(t *testing.T, client halfCloser, server *net.TCPConn) {
		require.NoError(t, server.SetLinger(0))
		require.NoError(t, server.Close())
		_, err := io.ReadAll(client)
		assert.ErrorIs(t, err, syscall.ECONNRESET)
	})
}

func TestWritingToAPeerThatHasGoneFails(t *testing.T) {
	eachWay(t, func(t *testing.T, client halfCloser, server *net.TCPConn) {
		require.NoError(t, server.Close())
		_, err := io.Copy(client, rand.Reader)
		require.Error(t, err)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	})
}

func TestAKilledRelayResets(t *testing.T) {
	client, _ := direct(t)
	client.(*Conn).process.(*localProcess).kill()
	_, err := io.ReadAll(client)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
}

func TestDeadlinesLoseNothing(t *testing.T) {
	client, server := direct(t)
	require.NoError(t, client.SetDeadline(time.Now().Add(50*time.Millisecond)))
	written, err := io.Copy(client, rand.Reader)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	_, err = client.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.True(t, err.(net.Error).Timeout()) //nolint:errorlint // As older callers ask.

	require.NoError(t, client.SetDeadline(time.Now().Add(time.Minute)))
	require.NoError(t, client.CloseWrite())
	arrived, err := io.Copy(io.Discard, server)
	require.NoError(t, err)
	assert.Equal(t, written, arrived)
	pass(t, server, server.Close, client)
}

func TestCloseEndsAReadAndAllLaterUse(t *testing.T) {
	client, _ := direct(t)
	go func() { _ = client.Close() }()
	_, err := client.Read(make([]byte, 1))
	require.ErrorIs(t, err, net.ErrClosed)
	_, err = client.Write([]byte("x"))
	for _, err := range []error{err, client.Close(), client.CloseWrite(), client.SetDeadline(time.Time{})} {
		assert.ErrorIs(t, err, net.ErrClosed)
	}
}

func TestOpenSaysWhyItFailed(t *testing.T) {
	// A port that is bound, and so nobody else's, but does not listen.
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer func() { _ = syscall.Close(socket) }()
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	_, err = Open(t.Context(), start(t, Command("127.0.0.1", bound.(*syscall.SockaddrInet4).Port)...), "far:1")
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	_, err = Open(t.Context(), start(t, "true"), "far:1")
	require.ErrorContains(t, err, "the relay ended")

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = Open(ctx, start(t, "cat"), "far:1")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestForwardsKeepTheirPortsUntilClose(t *testing.T) {
	var forwards Forwards
	refuse := func(context.Context) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
	_, taken := listen(t)
	_, err := forwards.Ensure("a", taken, refuse)
	require.EqualError(t, err, "port "+strconv.Itoa(taken)+" of 127.0.0.1 is in use")
	first, err := forwards.Ensure("a", 0, refuse)
	require.NoError(t, err)
	again, _ := forwards.Ensure("a", 0, refuse)
	assert.Equal(t, first, again)

	client, err := net.Dial("tcp", first)
	if err == nil {
		defer func() { _ = client.Close() }()
		_, err = io.ReadAll(client)
	}
	require.ErrorIs(t, err, syscall.ECONNRESET)

	forwards.Close()
	_, err = forwards.Ensure("a", 0, refuse)
	assert.ErrorIs(t, err, net.ErrClosed)
}
