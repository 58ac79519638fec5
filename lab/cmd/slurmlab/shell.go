package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/slurmlab/slurmlab/lab"
)

func shellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shell",
		Short: "Open a terminal in the lab",
		Long:  "Open bash on the login container, in /shared, as the lab's first user. Every user may use sudo.",
		Example: `  slurmlab shell
  slurmlab shell --node node1 --user root`,
		Args: cobra.NoArgs,
	}
	place := placeFlags(cmd)
	return onLab(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		return interactive(ctx, place(c), []string{"bash", "--login"})
	})
}

// interactive is passThrough with a terminal, if this process has one.
func interactive(ctx context.Context, on *lab.Container, argv []string, adjustments ...func(*lab.Cmd)) error {
	input, output := int(os.Stdin.Fd()), int(os.Stdout.Fd())
	if !term.IsTerminal(input) || !term.IsTerminal(output) {
		return passThrough(ctx, on, argv, nil, adjustments...)
	}
	before, err := term.MakeRaw(input)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(input, before) }()
	return passThrough(ctx, on, argv, func() (int, int, error) { return term.GetSize(output) }, adjustments...)
}

// A terminalSize measures the user's terminal. It is nil when there is none.
type terminalSize func() (columns, rows int, err error)

func (size terminalSize) copyTo(command *lab.Cmd) {
	if size == nil {
		return
	}
	if columns, rows, err := size(); err == nil {
		_ = command.Resize(columns, rows) // It fails only for a command that has ended.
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
