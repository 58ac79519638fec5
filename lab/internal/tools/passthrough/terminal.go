package passthrough

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/slurmlab/slurmlab/lab"
)

// Interactive is Run with a terminal, if this process has one.
func Interactive(ctx context.Context, on *lab.Container, argv []string, adjustments ...func(*lab.Cmd)) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return Run(ctx, on, argv, adjustments...)
	}
	return InTerminal(ctx, on, argv, adjustments...)
}

// InTerminal is Run with a terminal, also if this process has none.
func InTerminal(ctx context.Context, on *lab.Container, argv []string, adjustments ...func(*lab.Cmd)) error {
	adjustments = append([]func(*lab.Cmd){giveTerminal}, adjustments...)
	input := int(os.Stdin.Fd())
	if !term.IsTerminal(input) {
		// The engine drops a terminal's output once its input is closed. So the input ends as a user ends it:
		// one Ctrl-D sends an unfinished line, and one more is the end.
		silence, end := io.Pipe()
		defer func() { _ = end.Close() }()
		typed := func(command *lab.Cmd) {
			command.Stdin = io.MultiReader(os.Stdin, strings.NewReader("\x04\x04"), silence)
		}
		return Run(ctx, on, argv, append(adjustments, typed)...)
	}
	before, err := term.MakeRaw(input)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(input, before) }()
	return Run(ctx, on, argv, adjustments...)
}

func giveTerminal(command *lab.Cmd) {
	command.Terminal, command.Env = true, []string{"TERM=" + terminalType()}
}

func ownSize() (columns, rows int) {
	for _, stream := range []*os.File{os.Stdout, os.Stdin} {
		if columns, rows, err := term.GetSize(int(stream.Fd())); err == nil {
			return columns, rows
		}
	}
	return 80, 24
}

func fitTerminal(command *lab.Cmd) {
	if command.Terminal {
		_ = command.Resize(ownSize()) // It fails only for a command that has ended.
	}
}

// terminalType is the user's TERM if every Debian image describes it, or else one that nearly all terminals imitate.
func terminalType() string {
	known := []string{"dumb", "linux", "screen", "screen-256color", "tmux", "tmux-256color", "vt100", "vt220", "xterm"}
	if own := os.Getenv("TERM"); slices.Contains(known, own) {
		return own
	}
	return "xterm-256color"
}
