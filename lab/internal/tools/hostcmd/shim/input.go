package shim

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
)

const piece = 64 << 10

// An input passes standard input on, and takes from it only what the client has read.
// Otherwise the first sbatch in a "while read" loop would swallow all its lines.
type input struct {
	server *frames.Sender
	// peek reads the next piece, and is nil if the client gets none. It leaves the piece in place, unless takes is set.
	peek     func([]byte) (int, error)
	takes    bool
	terminal bool
	next     chan struct{}

	// offered counts the bytes that the lab has had, and consumed those that have gone from the input.
	offered  atomic.Int64
	consumed int
}

// openInput uses wanted for what cannot be looked at without taking it: a terminal, a device, and a pipe on macOS.
func openInput(server *frames.Sender, terminal, wanted bool) *input {
	in := &input{server: server, terminal: terminal, next: make(chan struct{}, 1)}
	info, err := os.Stdin.Stat()
	null, _ := os.Stat(os.DevNull)
	switch {
	case err != nil || os.SameFile(info, null):
		return in
	case info.Mode().IsRegular():
		in.peek = peekAtFile
	case info.Mode()&os.ModeSocket != 0:
		in.peek = peekAtSocket
	case info.Mode()&os.ModeNamedPipe != 0:
		in.peek = pipePeeker()
	}
	if in.peek == nil && wanted {
		in.peek, in.takes = func(buffer []byte) (int, error) { return unix.Read(unix.Stdin, buffer) }, true
	}
	return in
}

func peekAtFile(buffer []byte) (int, error) {
	at, err := unix.Seek(unix.Stdin, 0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	return unix.Pread(unix.Stdin, buffer, at)
}

func peekAtSocket(buffer []byte) (int, error) {
	n, _, err := unix.Recvfrom(unix.Stdin, buffer, unix.MSG_PEEK)
	return n, err
}

func (in *input) pass() {
	if in.peek == nil {
		return
	}
	buffer := make([]byte, piece)
	for {
		in.await()
		n, err := in.peek(buffer)
		if errors.Is(err, syscall.EINTR) || errors.Is(err, syscall.EAGAIN) {
			continue
		}
		n = max(n, 0)
		in.offered.Add(int64(n))
		in.server.Send("input", string(buffer[:n]))
		// A terminal goes on after Ctrl-D.
		if err != nil || n == 0 && !in.terminal {
			return
		}
		<-in.next
	}
}

// await returns when there is input. What is typed while this process is in the background is another's.
func (in *input) await() {
	for {
		var readable unix.FdSet
		readable.Set(unix.Stdin)
		// Not poll, which macOS lacks for terminals.
		if _, err := unix.Select(1, &readable, nil, nil, nil); errors.Is(err, syscall.EINTR) {
			continue
		}
		if !in.terminal || inForeground() {
			return
		}
		time.Sleep(100 * time.Millisecond) // Nothing tells a process that it has come to the foreground.
	}
}

// taken is for the moment when the client has read the whole of the last piece.
func (in *input) taken() {
	in.consume(int(in.offered.Load()))
	in.next <- struct{}{}
}

// consume takes from the input, until that many bytes have gone from it in all.
func (in *input) consume(total int) {
	if !in.takes && total > in.consumed {
		_, _ = io.CopyN(io.Discard, os.Stdin, int64(total-in.consumed)) // They are there, unless another reader has taken them.
		in.consumed = total
	}
}
