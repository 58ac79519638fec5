//go:build full

package tests

import (
	"context"
	"errors"
	"io"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/slurmlab/slurmlab/lab"
)

// A screen is all that a terminal has been sent.
type screen struct {
	mu   sync.Mutex
	text []byte
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, data...)
	return len(data), nil
}

// advance drops the text up to the end of a match, or returns the text as an error.
func (s *screen) advance(pattern string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	match := regexp.MustCompile(pattern).FindIndex(s.text)
	if match == nil {
		return errors.New(string(s.text))
	}
	s.text = s.text[match[1]:]
	return nil
}

func checkShell(t *testing.T, c *lab.Cluster) {
	ctx := limited(t)
	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	defer func() { assert.NoError(t, errors.Join(terminal.Close(), keyboard.Close())) }()
	require.NoError(t, pty.Setsize(keyboard, &pty.Winsize{Rows: 31, Cols: 101}))
	before, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)

	shell := slurmlabCommand(t, ctx, "shell", "--name", c.Name())
	shell.Stdin, shell.Stdout, shell.Stderr = terminal, terminal, terminal
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, shell.Start())
	var shown screen
	go func() { _, _ = io.Copy(&shown, keyboard) }()
	press := func(keys, awaited string) {
		t.Helper()
		_, err := keyboard.WriteString(keys)
		require.NoError(t, err)
		require.NoError(t, c.Wait(ctx, "the screen to show "+awaited, func(context.Context) error { return shown.advance(awaited) }))
	}

	const prompt = `alice@login:/shared\$ `
	press("", prompt)
	// In a shell of its own: bash goes on with a loop if Ctrl-C comes just as a command of it ends.
	press("sh -c 'while sleep 0.05; do stty size; done'\r", "31 101")
	require.NoError(t, pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: 120}))
	press("", "40 120")
	press("\x03", prompt)
	// Only a raw terminal sends Tab before the line ends.
	press("sacctmg\t", "sacctmgr ")
	press("\x15exit 3\r", "logout")

	require.EqualError(t, shell.Wait(), "exit status 3")
	after, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)
	assert.Equal(t, before, after, "the terminal's modes")
}
