package logfiles

import (
	"context"
	"errors"
	"regexp"
	"slices"
)

var errNoDebugger = errors.New("the lab has no gdb, which `packages: [gdb]` would add")

var program = regexp.MustCompile(`AT_EXECFN .*"(/[^"\n]+)"`)

// Backtrace returns the stack of every thread in a core. It has no values of arguments, which could be secret.
func Backtrace(ctx context.Context, run Run, core string) ([]byte, error) {
	if _, err := run(ctx, nil, "which", "gdb"); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, errNoDebugger
	}
	gdb := []string{"gdb", "--batch", "--nx", "-iex", "set print frame-arguments none", "--core", core}
	// Before version 16, gdb does not find the program by itself.
	facts, err := run(ctx, nil, slices.Concat(gdb, []string{"-ex", "info auxv"})...)
	if err != nil {
		return nil, err
	}
	if found := program.FindSubmatch(facts); found != nil {
		gdb = append(gdb, "--se", string(found[1]))
	}
	return run(ctx, nil, append(gdb, "-ex", "thread apply all -ascending backtrace 64")...)
}
