package shim

import "golang.org/x/sys/unix"

const lastSignal = 31

// resources has this system's limits at Linux's numbers. Its limit on processes counts others than a lab's.
var resources = map[int]int{
	0: unix.RLIMIT_CPU, 1: unix.RLIMIT_FSIZE, 2: unix.RLIMIT_DATA, 3: unix.RLIMIT_STACK, 4: unix.RLIMIT_CORE,
	7: unix.RLIMIT_NOFILE, 8: unix.RLIMIT_MEMLOCK, 9: unix.RLIMIT_AS,
}

// dieOfProfiling would need C here.
func dieOfProfiling() {}

// stopBy has only SIGSTOP, since Go has no way back to another signal's default action.
func stopBy(target int, _ unix.Signal) { _ = unix.Kill(target, unix.SIGSTOP) }

func niceness() int {
	nice, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return nice
}

// pipePeeker is nil, since macOS cannot look into a pipe.
func pipePeeker() func([]byte) (int, error) { return nil }
