// Package attendant keeps execs open on the login host, each of which runs one host command at a time.
// The other end, which also describes the messages, is /usr/lib/slurmlab/attend in the image.
package attendant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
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

const (
	mostIdle = 16
	// An exec costs as much as several short commands, so in a burst most calls do better to wait for one that is returned.
	mostOpening = 3
)

// A Pool grows to as many attendants as there are commands at once. It is safe for concurrent use.
type Pool struct {
	hosts   *hosts.Set
	idle    chan *Attendant
	opening chan struct{}
}

// NewPool opens none before it is asked.
func NewPool(in *hosts.Set) *Pool {
	return &Pool{hosts: in, idle: make(chan *Attendant, mostIdle), opening: make(chan struct{}, mostOpening)}
}

// Take returns an attendant that has just answered, so no command goes to a host that would run it after a pause.
func (p *Pool) Take(ctx context.Context) (*Attendant, error) {
	for ctx.Err() == nil {
		var a *Attendant
		select {
		case a = <-p.idle:
		default:
			select {
			case a = <-p.idle:
			case p.opening <- struct{}{}:
				return p.open(ctx)
			case <-ctx.Done():
				continue
			}
		}
		briefly, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Second))
		err := a.ping(briefly)
		if cancel(); err == nil {
			return a, nil
		}
		p.Empty() // The others are on the same host.
	}
	return nil, ctx.Err()
}

func (p *Pool) open(ctx context.Context) (*Attendant, error) {
	defer func() { <-p.opening }()
	a, err := open(ctx, p.hosts)
	if err != nil {
		return nil, err
	}
	return a, a.ping(ctx)
}

// Return takes back an attendant whose command has ended.
func (p *Pool) Return(a *Attendant) {
	select {
	case p.idle <- a:
	default:
		a.Close()
	}
}

// Empty closes the attendants that wait.
func (p *Pool) Empty() {
	for {
		select {
		case a := <-p.idle:
			a.Close()
		default:
			return
		}
	}
}
