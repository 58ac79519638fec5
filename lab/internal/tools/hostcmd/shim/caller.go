package shim

import (
	"fmt"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ShellVariable holds the output of "ulimit -Sn; trap" in the script that starts a shim. Go's runtime changes both as it starts.
const ShellVariable = "SLURMLAB_SHELL_STATE"

// A caller is what this process has inherited, and Go no longer shows.
type caller struct {
	openFiles string
	// ignored are the names of signals.
	ignored []string
}

func callerOf(environment []string) caller {
	state, _ := lookup(environment, ShellVariable)
	openFiles, traps, _ := strings.Cut(state, "\n")
	c := caller{openFiles: openFiles}
	for line := range strings.Lines(traps) {
		if name, isIgnored := strings.CutPrefix(strings.TrimSpace(line), "trap -- '' "); isIgnored {
			c.ignored = append(c.ignored, strings.TrimPrefix(name, "SIG"))
		}
	}
	// An older shell lists none, and Go knows these two.
	for _, number := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(number) && !slices.Contains(c.ignored, nameOf(number)) {
			c.ignored = append(c.ignored, nameOf(number))
		}
	}
	return c
}

func (c caller) settings() []string {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return []string{"umask", strconv.Itoa(mask), "nice", strconv.Itoa(niceness()), "ignored", strings.Join(c.ignored, " "), "limits", c.limits()}
}

// limits are RESOURCE:SOFT:HARD, by Linux's numbers.
func (c caller) limits() string {
	var all []string
	for number, resource := range resources {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil {
			continue
		}
		if soft, err := strconv.ParseUint(c.openFiles, 10, 64); resource == unix.RLIMIT_NOFILE && err == nil {
			limit.Cur = soft
		}
		all = append(all, fmt.Sprintf("%d:%d:%d", number, asOnLinux(limit.Cur), asOnLinux(limit.Max)))
	}
	return strings.Join(all, " ")
}

func asOnLinux(limit uint64) uint64 {
	if limit == unix.RLIM_INFINITY {
		return 1<<64 - 1
	}
	return limit
}
