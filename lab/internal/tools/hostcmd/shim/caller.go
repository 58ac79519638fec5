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

// Prologue is for the script that starts a shim. It notes what Go's runtime changes as it starts,
// and lifts the limit on address space, of which Go reserves more than a client needs.
const Prologue = `export ` + shellVariable + `="$(ulimit -Sn; ulimit -Sv; trap)"; ulimit -Sv hard 2>/dev/null`

const shellVariable = "SLURMLAB_SHELL_STATE"

// A caller is what this process has inherited, and Go no longer shows.
type caller struct {
	// soft has limits by their resource.
	soft map[int]uint64
	// ignored are the names of signals.
	ignored []string
}

func callerOf(environment []string) caller {
	state, _ := lookup(environment, shellVariable)
	openFiles, state, _ := strings.Cut(state, "\n")
	addressSpace, traps, _ := strings.Cut(state, "\n")
	c := caller{soft: map[int]uint64{}}
	if count, err := strconv.ParseUint(openFiles, 10, 64); err == nil {
		c.soft[unix.RLIMIT_NOFILE] = count
	}
	if kiB, err := strconv.ParseUint(addressSpace, 10, 64); err == nil {
		c.soft[unix.RLIMIT_AS] = kiB << 10
	}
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
		if soft, noted := c.soft[resource]; noted {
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
