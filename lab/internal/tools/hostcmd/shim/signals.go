package shim

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// catchSignals catches all that can be, but those that Go's runtime sends itself.
// Ignored ones too, since the client may catch what it inherits as ignored.
func catchSignals() <-chan os.Signal {
	var wanted []os.Signal
	for number := syscall.Signal(1); number <= lastSignal; number++ {
		if number != syscall.SIGCHLD && number != syscall.SIGURG {
			wanted = append(wanted, number)
		}
	}
	signals := make(chan os.Signal, 2*len(wanted))
	signal.Notify(signals, wanted...)
	dieOfProfiling()
	return signals
}

// nameOf is the same on every system, as numbers are not. A real-time signal has only its number.
func nameOf(number syscall.Signal) string {
	return cmp.Or(strings.TrimPrefix(unix.SignalName(number), "SIG"), strconv.Itoa(int(number)))
}

func stops(number syscall.Signal) bool {
	return number == syscall.SIGTSTP || number == syscall.SIGTTIN || number == syscall.SIGTTOU
}

func ends(number syscall.Signal) bool {
	return !stops(number) && number != syscall.SIGCONT && number != syscall.SIGWINCH && nameOf(number) != "INFO"
}

// An ending is how a client ended. signal is empty if it exited.
type ending struct {
	code   int
	signal string
}

// exit ends this process in the same way. For a signal it becomes a shell first, since Go would print its stacks, or carry on.
func (e ending) exit() {
	if e.signal != "" {
		number := int(cmp.Or(unix.SignalNum("SIG"+e.signal), syscall.Signal(e.code-128)))
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", number, e.code)}, nil)
	}
	os.Exit(e.code)
}
