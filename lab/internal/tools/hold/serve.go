// Package hold lends labs to the tests of the parent process, one test at a time, and ends with that process.
//
// Each request is a JSON object on the input, and is answered by one on a line of the output.
package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
)

type request struct {
	// Do is begin, judge or end for each test, and close after the last.
	Do string
	// Lab and Next are for begin. Next is what the test after this one will want, if there is one.
	Lab  wish
	Next *wish
	// Result is for judge.
	Result result
}

type answer struct {
	Error string `json:"error,omitempty"`
	Value any    `json:"value"`
}

// Serve answers requests until close, the end of the input or the end of the parent process, and then removes its labs.
func Serve(ctx context.Context, machine Machine, in io.Reader, out io.Writer) (err error) {
	defer shutdown.Hold()()
	// An answer to a parent that has died must not end this process before its labs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The input outlasts a parent whose forked children live on.
	parent := os.Getppid()
	defer poll.Meanwhile(ctx, 200*time.Millisecond, func(context.Context) {
		if os.Getppid() != parent {
			stop()
		}
	})()
	requests := make(chan request)
	go func() {
		defer stop()
		for decoder := json.NewDecoder(in); ; {
			var r request
			if decoder.Decode(&r) != nil || r.Do == "close" {
				return
			}
			requests <- r
		}
	}()

	h := &holder{machine: machine}
	defer func() { err = errors.Join(err, h.close(ctx)) }()
	for {
		select {
		case <-ctx.Done():
			return nil
		case r := <-requests:
			var a answer
			if a.Value, err = h.do(ctx, r); err != nil {
				a.Error = err.Error()
			}
			_ = json.NewEncoder(out).Encode(a) // Only a parent that has gone does not read it.
		}
	}
}

func (h *holder) do(ctx context.Context, r request) (any, error) {
	switch lent := h.loan != nil; {
	case r.Do == "begin" && !lent:
		return h.begin(ctx, r.Lab, r.Next)
	case r.Do == "judge" && lent:
		return h.loan.judge(ctx, r.Result), nil
	case r.Do == "end" && lent:
		return nil, h.end(ctx)
	}
	return nil, fmt.Errorf("the request %.40q is out of turn", r.Do)
}
