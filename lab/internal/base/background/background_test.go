package background

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func init() {
	Serve("test", func(behaviour string) error {
		switch behaviour {
		case "fail":
			return errors.New("the port is taken")
		case "leave":
			return nil
		case "serve":
			Confirm()
		}
		_, _ = os.Stdin.Read(make([]byte, 1))
		return nil
	})
}

func started(t *testing.T, behaviour string) *Process {
	t.Setenv("SLURMLAB_CACHE", t.TempDir())
	input, lifeline, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = input.Close(), lifeline.Close() })
	p, err := Start("test", behaviour, input)
	require.NoError(t, err)
	return p
}

func TestATaskServesFromItsConfirmationToItsEnd(t *testing.T) {
	p := started(t, "serve")
	require.NoError(t, p.AwaitUp(t.Context()))
	assert.True(t, p.Serving())
	p.Kill()
	assert.ErrorContains(t, p.Wait(), "killed")
	assert.False(t, p.Serving())
}

func TestATaskThatEndsUnconfirmedIsNotUp(t *testing.T) {
	assert.ErrorContains(t, started(t, "fail").AwaitUp(t.Context()), "the port is taken")
	assert.ErrorContains(t, started(t, "leave").AwaitUp(t.Context()), "exit status 0")
}

func TestATaskThatHangsIsNotUp(t *testing.T) {
	p := started(t, "hang")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, p.AwaitUp(ctx), context.DeadlineExceeded)
	assert.False(t, p.Serving())
}
