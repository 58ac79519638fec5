package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
)

// Listen takes a port of 127.0.0.1. With 0 it takes any that is free.
func Listen(port int) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d of 127.0.0.1 is in use", port)
	}
	return listener, err
}

// Serve joins each of the listener's connections to one from dial, and resets it if dial fails.
// When ctx ends it closes them all, and the listener.
func Serve(ctx context.Context, listener *net.TCPListener, dial func(context.Context) (net.Conn, error)) error {
	var all sync.WaitGroup
	defer all.Wait()
	serving, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = listener.Close() }()
	context.AfterFunc(serving, func() { _ = listener.Close() })
	for {
		near, err := listener.AcceptTCP()
		if err != nil && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		all.Go(func() {
			defer func() { _ = near.Close() }()
			far, err := dial(serving)
			if err == nil {
				err = join(serving, near, far)
			}
			if err != nil {
				_ = near.SetLinger(0) // A plain close would pass for the end of the data.
			}
		})
	}
}

// join copies both ways until both have ended, or the connection has broken.
func join(ctx context.Context, near *net.TCPConn, far net.Conn) error {
	defer func() { _ = far.Close() }()
	defer context.AfterFunc(ctx, func() { _, _, _ = near.SetLinger(0), near.Close(), far.Close() })()
	sent := make(chan error, 1)
	go func() { sent <- Send(far, near) }()
	if _, err := io.Copy(near, far); err != nil {
		return err
	}
	return errors.Join(near.CloseWrite(), <-sent)
}

// Send copies to a connection from Open, and then half-closes it. If the source breaks, it closes it.
// If the connection does, what the peer had sent can still be read.
func Send(to net.Conn, from io.Reader) error {
	_, err := io.Copy(to, from)
	if conn, ok := to.(*Conn); ok && (err == nil || errors.Is(err, syscall.EPIPE)) {
		return errors.Join(err, conn.CloseWrite())
	}
	return errors.Join(err, to.Close())
}
