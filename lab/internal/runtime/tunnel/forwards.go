package tunnel

import (
	"context"
	"net"
	"sync"
)

// Forwards are the ports that a process serves in the background, by name. The zero value has none.
type Forwards struct {
	mu        sync.Mutex
	addresses map[string]string
	stops     []func()
	closed    bool
}

// Ensure returns the address of the forward with that name, and starts it on port if there is none.
func (f *Forwards) Ensure(name string, port int, dial func(context.Context) (net.Conn, error)) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return "", net.ErrClosed
	}
	if address, exists := f.addresses[name]; exists {
		return address, nil
	}
	listener, err := Listen(port)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = Serve(ctx, listener, dial) }) // Its clients are refused from then on.
	f.stops = append(f.stops, func() {
		cancel()
		serving.Wait()
	})
	if f.addresses == nil {
		f.addresses = map[string]string{}
	}
	f.addresses[name] = listener.Addr().String()
	return f.addresses[name], nil
}

// Close ends them all, with their connections.
func (f *Forwards) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for _, stop := range f.stops {
		stop()
	}
}
