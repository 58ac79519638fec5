package hostcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd/attendant"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd/shim"
)

// A Hook surrounds each served call, and calls run once. Calls overlap. ctx ends if the caller dies or the server closes.
// The caller gets output as it comes, and its exit code when the hook has returned.
type Hook func(ctx context.Context, call *Call, run func() Result)

// A Call is one command that a program of this machine has started.
type Call struct {
	// Argv is as it was typed, and begins with the client's bare name.
	Argv []string
	// Dir is the caller's working folder.
	Dir string
	// Env is what the client gets. A hook may add to it before run.
	Env []string
	// Script is sbatch's. One that comes on its input is there when run returns.
	Script  []byte
	Arrived time.Time
}

// A Result is how a call ended.
type Result struct {
	// Code is the exit code, or 128 plus the number of a signal.
	Code int
	// Stdout and Stderr are the start of each. Stdout has both where the caller has joined them, as a terminal does.
	Stdout, Stderr []byte
	Started, Ended time.Time
	// Err says why the lab could not run the command to its end. The caller is told, and Code is 1.
	Err error
}

const (
	mostOutput = 64 << 10
	mostScript = 16 << 20
)

// A relay passes messages between shims and attendants.
type relay struct {
	user  string
	hook  Hook
	guard func(ctx context.Context, argv []string, run func()) error
	pool  *attendant.Pool
}

// An exchange is the state of one call.
type exchange struct {
	request shim.Request
	caller  frames.Sender
	// exit is the attendant's last message, which is held back for the hook.
	exit []string

	mu        sync.Mutex
	attendant *attendant.Attendant // while the command runs
	input     []byte               // sbatch's
}

func (r relay) serve(ctx context.Context, caller io.ReadWriteCloser) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = caller.Close() })
	request, err := shim.ReadRequest(caller)
	if err != nil {
		return
	}
	x := &exchange{request: request, caller: frames.Sender{To: caller}}
	go func() {
		defer hangUp()
		x.listenTo(caller)
	}()
	go x.followStops(ctx)

	call := &Call{Argv: request.Typed, Dir: request.CallerDir, Env: request.Env, Script: []byte(request.Script), Arrived: time.Now()}
	result := Result{Err: errors.New("the command was not run")}
	err = r.guard(ctx, call.Argv, func() {
		r.hook(ctx, call, func() Result {
			result = r.run(ctx, x, call)
			return result
		})
	})
	if err = cmp.Or(err, result.Err); err != nil {
		x.caller.Send("fail", err.Error())
	} else if x.exit != nil {
		x.caller.Send(x.exit...)
	}
	// The shim hangs up. Closing first, with a message of its own unread, would make the kernel drop these.
	<-ctx.Done()
}

func (r relay) run(ctx context.Context, x *exchange, call *Call) Result {
	result := Result{Started: time.Now()}
	a, err := r.pool.Take(ctx)
	if err == nil {
		stop := context.AfterFunc(ctx, a.Close)
		x.attach(a)
		a.Send(x.request.Order(r.user, call.Env)...)
		err = x.passOn(a, &result)
		if x.attach(nil); stop() && err == nil {
			r.pool.Return(a)
		} else {
			a.Close()
		}
	}
	result.Ended = time.Now()
	switch {
	case err == nil:
		if len(call.Script) == 0 {
			call.Script = x.inputRead()
		}
	case ctx.Err() != nil:
		result.Code = 128 + int(syscall.SIGKILL)
	default:
		result.Code, result.Err = 1, err
	}
	return result
}

// passOn gives the caller the attendant's messages, up to the command's exit.
func (x *exchange) passOn(a *attendant.Attendant, result *Result) error {
	for {
		message, err := a.Receive()
		switch {
		case err != nil:
			return err
		case message[0] == "exit" && len(message) == 4:
			x.exit = message
			result.Code, err = strconv.Atoi(message[1])
			return err
		case message[0] == "output" && len(message) == 3 && message[1] == "stderr":
			result.Stderr = appendUpTo(mostOutput, result.Stderr, message[2])
		case message[0] == "output" && len(message) == 3:
			result.Stdout = appendUpTo(mostOutput, result.Stdout, message[2])
		}
		x.caller.Send(message...)
	}
}

func appendUpTo(most int, kept []byte, data string) []byte {
	return append(kept, data[:min(len(data), most-len(kept))]...)
}

func (x *exchange) attach(a *attendant.Attendant) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.attendant = a
}

// tell drops a message that comes too late, so that it cannot reach the attendant's next command.
func (x *exchange) tell(message ...string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.attendant == nil {
		return
	}
	if x.request.Typed[0] == "sbatch" && message[0] == "input" && len(message) == 2 {
		x.input = appendUpTo(mostScript, x.input, message[1])
	}
	x.attendant.Send(message...)
}

func (x *exchange) inputRead() []byte {
	read, _ := strconv.Atoi(x.exit[3])
	return x.input[:min(max(read, 0), len(x.input))]
}

func (x *exchange) listenTo(caller io.Reader) {
	for {
		message, err := frames.Read(caller)
		if err != nil {
			return
		}
		x.tell(message...)
	}
}

// followStops stops the command while the shim is stopped, since that cannot pass SIGSTOP on. Only Linux shows it.
func (x *exchange) followStops(ctx context.Context) {
	ticks := time.Tick(100 * time.Millisecond)
	for stopped := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", x.request.PID))
		if err != nil {
			return
		}
		switch now := bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" T")); {
		case now && !stopped:
			x.tell("signal", "STOP")
			stopped = true
		case stopped && !now:
			x.tell("signal", "CONT")
			stopped = false
		}
	}
}
