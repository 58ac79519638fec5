package shim

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const lastSignal = 64

// resources has this system's limits at Linux's numbers.
var resources = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// An action is the kernel's struct sigaction. The zero one is a signal's default, to which Go has no way back.
type action [4]uint64

func swapAction(number syscall.Signal, next action) (before action) {
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&next)), uintptr(unsafe.Pointer(&before)), maskSize, 0, 0)
	return before
}

// dieOfProfiling is for SIGPROF, which Go would swallow, and shows to no program.
func dieOfProfiling() { swapAction(unix.SIGPROF, action{}) }

// stopBy signals a process or group that this process belongs to, and returns when it is continued.
// It is for the main thread, which the kernel picks first, and on which init functions run.
func stopBy(target int, number syscall.Signal) {
	defer swapAction(number, swapAction(number, action{}))
	_ = unix.Kill(target, number)
}

func niceness() int {
	priority, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	if err != nil {
		return 0
	}
	return 20 - priority
}

// pipePeeker returns a function that reads what is in the input's pipe, and leaves it there.
func pipePeeker() func([]byte) (int, error) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return nil
	}
	return func(buffer []byte) (int, error) {
		n, err := unix.Tee(unix.Stdin, ends[1], len(buffer), unix.SPLICE_F_NONBLOCK)
		if n <= 0 {
			return 0, err
		}
		return unix.Read(ends[0], buffer)
	}
}
