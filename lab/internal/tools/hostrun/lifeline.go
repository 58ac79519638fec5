package hostrun

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A lifeline is a pipe that the next child of this process inherits, and hands down to what it leaves in the background.
type lifeline struct {
	end *os.File
	// letGo closes this process's own hold on it.
	letGo func()
}

func newLifeline() (*lifeline, error) {
	end, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = held.Close() }()
	// Above those that scripts use. Cmd.ExtraFiles would take the place of one that the user passes on.
	inherited, err := unix.FcntlInt(held.Fd(), unix.F_DUPFD, 20)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make a pipe: %w", err), end.Close())
	}
	return &lifeline{end, sync.OnceFunc(func() { _ = unix.Close(inherited) })}, nil
}

// isHeld is for after the child's end.
func (l *lifeline) isHeld() bool {
	l.letGo()
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(l.end.Fd()), Events: unix.POLLIN}}, 0)
	return ready <= 0
}

func (l *lifeline) close() {
	l.letGo()
	_ = l.end.Close()
}
