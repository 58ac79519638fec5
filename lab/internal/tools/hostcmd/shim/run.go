package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
)

// A call is the shim's side of one command.
type call struct {
	server  *frames.Sender
	files   *carrier
	streams *streams
	// running is true between the command's start and its exit. At other times signals are this process's own.
	running bool
	// toldToStop is true from a signal that stops until SIGCONT.
	toldToStop bool
}

// Run has a server run a client, and ends the process as that ends. It returns only the error that prevents this.
func (p Place) Run(server io.ReadWriter, argv, environment []string) error {
	caller := callerOf(environment)
	signals := catchSignals()
	c := new(call)

	// Aside, since a file may be a pipe that never ends, and a signal must end the wait.
	messages, failed := make(chan []string), make(chan error, 1)
	prepared := make(chan *call)
	go func() {
		ready, request, err := p.prepare(&frames.Sender{To: server}, argv, environment, caller)
		if err != nil {
			failed <- err
			return
		}
		prepared <- ready
		ready.server.Send(request.message()...)
		for {
			message, err := frames.Read(server)
			if err != nil {
				failed <- errors.New("the process that holds the lab has let go of it")
				return
			}
			if messages <- message; message[0] == "exit" {
				return
			}
		}
	}()

	var end ending
	var flushed <-chan error
	var patience <-chan time.Time
	defer func() { c.streams.restore() }()
	for {
		select {
		case c = <-prepared:
		case err := <-failed:
			return err
		case caught := <-signals:
			if number := caught.(syscall.Signal); c.running || !slices.Contains(caller.ignored, nameOf(number)) {
				c.signal(number)
			}
		case message := <-messages:
			if message[0] != "exit" {
				if err := c.handle(message); err != nil {
					return err
				}
				continue
			}
			var err error
			if end, err = c.exited(message); err != nil {
				return err
			}
			if flushed = c.streams.flush(); end.signal != "" {
				patience = time.After(time.Second) // A process that is killed does not wait for a reader.
			}
		case err := <-flushed:
			if err != nil && end.code == 0 {
				return err
			}
			c.streams.restore()
			end.exit()
		case <-patience:
			c.streams.restore()
			end.exit()
		}
	}
}

func (p Place) prepare(server *frames.Sender, argv, environment []string, caller caller) (*call, Request, error) {
	files := p.carrierFor(argv, p.InLab(environment))
	if err := files.gather(); err != nil {
		return nil, Request{}, err
	}
	streams := openStreams(argv, server, files.asTyped())
	env, rule := withZone(files.env, environment)
	return &call{server: server, files: files, streams: streams}, Request{
		PID: os.Getpid(), Typed: argv, CallerDir: files.here, Script: files.script, Env: env,
		dir: files.dir, argv: frames.Pack(files.argv...), files: frames.Pack(files.copies...),
		settings: frames.Pack(slices.Concat(caller.settings(), streams.settings(), files.settings(), []string{"zone_rule", rule})...),
	}, nil
}

func (c *call) handle(message []string) error {
	switch verb, rest := message[0], message[1:]; {
	case verb == "started":
		c.running = true
		c.streams.start()
	case verb == "output" && len(rest) == 2:
		c.streams.write(rest[0], rest[1])
	case verb == "took":
		c.streams.input.taken()
	case verb == "wrote" && len(rest) == 3:
		return c.files.write(rest[0], rest[1], rest[2])
	case verb == "stopped" && len(rest) == 1:
		c.followStop(unix.SignalNum("SIG" + rest[0]))
	case verb == "fail" && len(rest) == 1:
		// What the command printed before is still the caller's.
		var lost error
		select {
		case lost = <-c.streams.flush():
		case <-time.After(time.Second):
		}
		return errors.Join(errors.New(rest[0]), lost)
	default:
		return fmt.Errorf("%w: %.40q", frames.ErrGarbled, verb)
	}
	return nil
}

func (c *call) exited(message []string) (ending, error) {
	c.running = false
	if len(message) != 4 {
		return ending{}, frames.ErrGarbled
	}
	code, codeErr := strconv.Atoi(message[1])
	read, readErr := strconv.Atoi(message[3])
	c.streams.input.consume(read)
	return ending{code, message[2]}, cmp.Or(codeErr, readErr, c.files.close())
}

func (c *call) signal(caught syscall.Signal) {
	switch {
	case caught == syscall.SIGWINCH && c.running && c.streams.resize():
	case c.running:
		if caught == syscall.SIGCONT {
			c.streams.resume()
		}
		c.toldToStop = stops(caught) || c.toldToStop && caught != syscall.SIGCONT
		c.server.Send("signal", nameOf(caught))
	case stops(caught):
		c.stop(os.Getpid(), caught)
	case ends(caught):
		c.streams.restore()
		ending{128 + int(caught), nameOf(caught)}.exit()
	}
}

// followStop stops this process as job control has stopped the client.
func (c *call) followStop(by syscall.Signal) {
	const wholeGroup = 0
	switch {
	case c.toldToStop:
		c.stop(os.Getpid(), by)
	case c.streams.raw: // by a key, which this terminal would have sent to all in its foreground
		c.stop(wholeGroup, by)
	default:
		return
	}
	c.signal(syscall.SIGCONT) // None comes if the kernel drops the stop, as it does where no shell could undo it.
}

func (c *call) stop(target int, by syscall.Signal) {
	c.streams.restore()
	stopBy(target, by)
}
