// Package session runs many short commands in a container over one exec.
// The other end, which also describes the messages, is /usr/lib/slurmlab/session in the image.
package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// errEnded means that the session is over, as happens when its container stops.
var errEnded = errors.New("the connection to the container ended")

// A Request is one command. Its input and output are held in memory.
type Request struct {
	// User is empty for the lab's own commands, which root runs.
	User, Dir string
	Argv      []string
	Stdin     []byte
}

// A Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr []byte
}

// A Process is the running script. Writing to it feeds its standard input.
type Process interface {
	io.Writer
	// CopyOutput returns when the script has closed its output, or after Close.
	CopyOutput(stdout, stderr io.Writer) error
	Close()
}

// A Session is safe for concurrent use.
type Session struct {
	process Process
	outbox  chan []byte
	ended   chan struct{}
	cause   error

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan Result
}

// Open starts a session in a running container.
func Open(ctx context.Context, e *engine.Engine, container string) (*Session, error) {
	process, err := e.Exec(ctx, container, engine.ExecSpec{Command: []string{"/usr/lib/slurmlab/session"}, Stdin: true})
	if err != nil {
		return nil, err
	}
	return Over(process), nil
}

// Over starts a session with a script that runs already.
func Over(process Process) *Session {
	s := &Session{process: process, outbox: make(chan []byte), ended: make(chan struct{}), waiting: map[string]chan Result{}}
	go s.receive()
	go s.send()
	return s
}

// Close ends the session and the commands that are still running in it.
func (s *Session) Close() {
	s.process.Close()
	<-s.ended
}

// Ended is closed when the session is over.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// Run runs a command to its end. When ctx ends, so does the command.
func (s *Session) Run(ctx context.Context, request Request) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	answer := make(chan Result, 1)
	s.mu.Lock()
	s.lastID++
	id := strconv.Itoa(s.lastID)
	s.waiting[id] = answer
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		delete(s.waiting, id)
		s.mu.Unlock()
	}()

	env, argv := SplitEnv(request.Argv)
	fields := slices.Concat([]string{"run", id, string(request.Stdin), request.User, request.Dir}, env, []string{"--"}, argv)
	if err := s.post(ctx, fields...); err != nil {
		return Result{}, err
	}
	result, err := s.await(ctx, answer)
	if ctx.Err() == nil {
		return result, err
	}
	// Bounded, because a paused container never answers.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(2*time.Second))
	defer cancel()
	if err != nil && s.post(grace, "end", id) == nil {
		result, _ = s.await(grace, answer)
	}
	return result, ctx.Err()
}

// SplitEnv takes "env NAME=value" off the front of a command, which saves a program's start in every poll.
func SplitEnv(command []string) (env, argv []string) {
	if len(command) > 2 && command[0] == "env" && strings.Index(command[1], "=") > 0 && command[1][0] != '-' && !strings.Contains(command[2], "=") {
		return command[1:2], command[2:]
	}
	return nil, command
}

func (s *Session) post(ctx context.Context, fields ...string) error {
	select {
	case s.outbox <- frames.Message(fields...):
		return nil
	case <-s.ended:
		return s.cause
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Session) await(ctx context.Context, answer <-chan Result) (Result, error) {
	select {
	case result := <-answer:
		return result, nil
	case <-s.ended:
		return Result{}, s.cause
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

func (s *Session) send() {
	for {
		select {
		case message := <-s.outbox:
			if _, err := s.process.Write(message); err != nil {
				s.process.Close()
			}
		case <-s.ended:
			return
		}
	}
}

func (s *Session) receive() {
	output, sink := io.Pipe()
	var complaints bytes.Buffer
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		sink.CloseWithError(s.process.CopyOutput(sink, &complaints))
	}()
	for {
		id, result, err := readAnswer(output)
		if err != nil {
			break
		}
		s.mu.Lock()
		if answer := s.waiting[id]; answer != nil {
			answer <- result
		}
		s.mu.Unlock()
	}
	s.process.Close()
	_ = output.Close()
	<-copied
	s.cause = errEnded
	if text := strings.TrimSpace(complaints.String()); text != "" {
		s.cause = fmt.Errorf("%w: %s", errEnded, text)
	}
	close(s.ended)
}

func readAnswer(from io.Reader) (id string, result Result, err error) {
	fields, err := frames.Read(from)
	if err != nil || len(fields) != 4 {
		return "", Result{}, errors.Join(frames.ErrGarbled, err)
	}
	code, err := strconv.Atoi(fields[1])
	return fields[0], Result{Code: code, Stdout: []byte(fields[2]), Stderr: []byte(fields[3])}, err
}
