// Package tunnel carries TCP connections into a lab over the streams of an exec, which need no route to its network.
package tunnel

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Command is the far end of a connection, to be run on that host.
func Command(host string, port int) []string {
	return []string{plan.ScriptDir + "/relay", host, strconv.Itoa(port)}
}

// A Process is a running Command. Writing to it feeds its standard input.
type Process interface {
	io.Writer
	CloseStdin() error
	CopyOutput(stdout, stderr io.Writer) error
	Close()
}

// An Address is HOST:PORT in a lab.
type Address string

// Network is "tcp".
func (Address) Network() string  { return "tcp" }
func (a Address) String() string { return string(a) }

// A Conn is a TCP connection through a Process. Each direction passes through a pipe, which gives it its deadline.
type Conn struct {
	process            Process
	remote             Address
	incoming, outgoing net.Conn
	// sent and received are closed when that direction's goroutine has ended.
	sent, received chan struct{}
	// peerDone tells the peer's own end of its data from a connection that broke.
	peerDone, closed atomic.Bool
}

// Open waits for a Command to connect. It takes over the process, also when it fails.
func Open(ctx context.Context, process Process, remote Address) (*Conn, error) {
	output, sink := io.Pipe()
	go func() {
		var stderr strings.Builder
		err := process.CopyOutput(sink, &stderr)
		sink.CloseWithError(errors.Join(fmt.Errorf("the relay ended%s", message.Indented(stderr.String())), err))
	}()
	release := sync.OnceFunc(func() {
		process.Close()
		_ = output.Close()
	})
	frames := bufio.NewReader(output)
	stop := context.AfterFunc(ctx, release)
	answer, err := frames.ReadString('\n')
	switch {
	case !stop():
		err = ctx.Err()
	case answer == "refused\n":
		err = syscall.ECONNREFUSED
	case err == nil && answer != "connected\n":
		err = errors.New(strings.TrimSpace(answer))
	}
	if err != nil {
		release()
		return nil, err
	}

	c := &Conn{process: process, remote: remote, sent: make(chan struct{}), received: make(chan struct{})}
	var toReader, fromWriter net.Conn
	c.incoming, toReader = net.Pipe()
	c.outgoing, fromWriter = net.Pipe()
	go c.send(fromWriter)
	go func() {
		defer close(c.received)
		c.receive(frames, toReader)
		_, _ = io.Copy(io.Discard, frames) // Until the relay ends.
		_ = fromWriter.Close()
		release()
	}()
	return c, nil
}

func (c *Conn) receive(frames io.Reader, to net.Conn) {
	defer func() { _ = to.Close() }()
	for {
		var size uint32
		if binary.Read(frames, binary.BigEndian, &size) != nil {
			return
		}
		if size == 0 {
			c.peerDone.Store(true)
			return
		}
		if _, err := io.CopyN(to, frames, int64(size)); err != nil {
			return
		}
	}
}

func (c *Conn) send(from net.Conn) {
	defer close(c.sent)
	defer func() { _ = from.Close() }()
	const header = 4
	frame := make([]byte, header+64<<10)
	for {
		size, ended := from.Read(frame[header:])
		if size == 0 && ended == nil {
			continue
		}
		binary.BigEndian.PutUint32(frame, uint32(size))
		if _, err := c.process.Write(frame[:header+size]); err != nil || ended != nil {
			return
		}
	}
}

func (c *Conn) Read(data []byte) (int, error) {
	n, err := c.incoming.Read(data)
	if errors.Is(err, io.EOF) && c.peerDone.Load() {
		return n, io.EOF
	}
	return n, c.failure("read", err, syscall.ECONNRESET)
}

func (c *Conn) Write(data []byte) (int, error) {
	n, err := c.outgoing.Write(data)
	return n, c.failure("write", err, syscall.EPIPE)
}

// failure puts a pipe's error as a TCP connection would.
func (c *Conn) failure(operation string, err, broken error) error {
	switch {
	case err == nil:
		return nil
	case c.closed.Load():
		err = net.ErrClosed
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = os.ErrDeadlineExceeded
	default:
		err = broken
	}
	return &net.OpError{Op: operation, Net: "tcp", Addr: c.remote, Err: err}
}

func (c *Conn) ifClosed(operation string) error {
	if c.closed.Load() {
		return &net.OpError{Op: operation, Net: "tcp", Addr: c.remote, Err: net.ErrClosed}
	}
	return nil
}

// CloseWrite tells the peer that no more data comes. Reading goes on.
func (c *Conn) CloseWrite() error {
	_ = c.outgoing.Close()
	return c.ifClosed("close")
}

// Close ends the connection. What was written is still delivered, if the peer takes it within a minute.
func (c *Conn) Close() error {
	if c.closed.Swap(true) {
		return c.ifClosed("close")
	}
	_, _ = c.incoming.Close(), c.outgoing.Close()
	// Dropping the stream at once could lose what the engine has not yet passed on.
	giveUp := time.AfterFunc(local.Stretch(time.Minute), c.process.Close)
	go func() {
		defer giveUp.Stop()
		<-c.sent
		_ = c.process.CloseStdin()
		<-c.received
	}()
	// The caller may exit next, so the last write should have left this process.
	select {
	case <-c.sent:
	case <-time.After(local.Stretch(100 * time.Millisecond)):
	}
	return nil
}

// LocalAddr has no port, since this machine has no socket for the connection.
func (c *Conn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// RemoteAddr is HOST:PORT.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetDeadline sets both deadlines.
func (c *Conn) SetDeadline(t time.Time) error {
	_ = c.SetReadDeadline(t) // It fails only as the next does.
	return c.SetWriteDeadline(t)
}

// SetReadDeadline is that of [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error {
	_ = c.incoming.SetReadDeadline(t) // A pipe refuses once the peer is done, and then no read waits.
	return c.ifClosed("set")
}

// SetWriteDeadline is that of [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error {
	_ = c.outgoing.SetWriteDeadline(t)
	return c.ifClosed("set")
}
