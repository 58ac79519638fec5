// Package attendant keeps execs open on the login host, each of which runs one host command at a time.
// The other end, which also describes the messages, is /usr/lib/slurmlab/attend in the image.
package attendant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
)

// An Attendant is one such exec.
type Attendant struct {
	frames.Sender
	process *engine.Process
	output  *io.PipeReader
}

func open(ctx context.Context, in *hosts.Set) (*Attendant, error) {
	process, err := in.Exec(ctx, plan.Login, engine.ExecSpec{Command: []string{plan.ScriptDir + "/attend"}, Stdin: true})
	if err != nil {
		return nil, err
	}
	output, sink := io.Pipe()
	go func() {
		var complaints strings.Builder
		_ = process.CopyOutput(sink, &complaints) // However it ends, the script has.
		cause := errors.New("the connection to login ended, as it does when that host stops or the lab is reset")
		if text := strings.TrimSpace(complaints.String()); text != "" {
			cause = fmt.Errorf("on login: %s", text)
		}
		sink.CloseWithError(cause)
	}()
	return &Attendant{Sender: frames.Sender{To: process}, process: process, output: output}, nil
}

// Receive waits for the next message.
func (a *Attendant) Receive() ([]string, error) { return frames.Read(a.output) }

// Close ends the script, which kills its command.
func (a *Attendant) Close() {
	a.process.Close()
	_ = a.output.Close()
}

// ping closes an attendant that does not answer.
func (a *Attendant) ping(ctx context.Context) error {
	stop := context.AfterFunc(ctx, a.Close)
	a.Send("ping")
	_, err := a.Receive()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		a.Close()
	}
	return err
}

// Each one that waits costs the lab about 2 MiB.
const mostIdle = 16

// A Pool has as many attendants as there are commands at once. It is safe for concurrent use.
type Pool struct {
	Hosts *hosts.Set

	mu   sync.Mutex
	idle []*Attendant
}

// Take returns an attendant that has just answered, so no command goes to a host that would run it after a pause.
func (p *Pool) Take(ctx context.Context) (*Attendant, error) {
	if a := p.takeIdle(); a != nil {
		briefly, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Second))
		defer cancel()
		if a.ping(briefly) == nil {
			return a, nil
		}
		p.Empty() // The others are on the same host.
	}
	a, err := open(ctx, p.Hosts)
	if err != nil {
		return nil, err
	}
	return a, a.ping(ctx)
}

func (p *Pool) takeIdle() *Attendant {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return last
}

// Return takes back an attendant whose command has ended.
func (p *Pool) Return(a *Attendant) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == mostIdle {
		a.Close()
		return
	}
	p.idle = append(p.idle, a)
}

// Empty closes the attendants that wait.
func (p *Pool) Empty() {
	for a := p.takeIdle(); a != nil; a = p.takeIdle() {
		a.Close()
	}
}
