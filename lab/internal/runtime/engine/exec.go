package engine

import (
	"context"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
)

// An ExecSpec is a command for root to run in a container.
type ExecSpec struct {
	Command  []string
	Stdin    bool
	Terminal bool
}

// A Process is a running exec. Writing to it feeds its standard input.
type Process struct {
	engine   *Engine
	id       string
	terminal bool
	stream   client.HijackedResponse
}

// Exec starts a command. The process outlives ctx.
func (e *Engine) Exec(ctx context.Context, container string, spec ExecSpec) (*Process, error) {
	created, err := e.api.ExecCreate(ctx, container, client.ExecCreateOptions{
		Cmd: spec.Command, TTY: spec.Terminal, AttachStdin: spec.Stdin, AttachStdout: true, AttachStderr: true,
		// The default, Ctrl-P Ctrl-Q, would hold back a shell's "previous line" key.
		DetachKeys: "ctrl-^,ctrl-_,ctrl-^,ctrl-_",
	})
	if err != nil {
		return nil, err
	}
	attached, err := e.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{TTY: spec.Terminal})
	if err != nil {
		return nil, err
	}
	return &Process{engine: e, id: created.ID, terminal: spec.Terminal, stream: attached.HijackedResponse}, nil
}

func (p *Process) Write(data []byte) (int, error) { return p.stream.Conn.Write(data) }

// CloseStdin ends the process's input.
func (p *Process) CloseStdin() error { return p.stream.CloseWrite() }

// Close drops the connection. It does not end the process.
func (p *Process) Close() { p.stream.Close() }

// CopyOutput returns when the process has closed its output, or after Close.
func (p *Process) CopyOutput(stdout, stderr io.Writer) error {
	if p.terminal {
		_, err := io.Copy(stdout, p.stream.Reader)
		return err
	}
	_, err := stdcopy.StdCopy(stdout, stderr, p.stream.Reader)
	return err
}

// ExitCode waits for the process to end. The engine has no call that blocks until then.
func (p *Process) ExitCode(ctx context.Context) (int, error) {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 50*time.Millisecond) {
		state, err := p.engine.inspectExec(ctx, p.id)
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		poll.Pause(ctx, pause)
	}
	return 0, ctx.Err()
}

type execState struct {
	Running  bool
	ExitCode int
}

func (e *Engine) inspectExec(ctx context.Context, id string) (execState, error) {
	if e.Info.Podman {
		return e.inspectPodmanExec(ctx, id)
	}
	state, err := e.api.ExecInspect(ctx, id, client.ExecInspectOptions{})
	return execState{state.Running, state.ExitCode}, err
}

// Resize sets the size of the process's terminal.
func (p *Process) Resize(ctx context.Context, columns, rows int) error {
	_, err := p.engine.api.ExecResize(ctx, p.id, client.ExecResizeOptions{Width: uint(columns), Height: uint(rows)})
	return err
}
