// Package inject causes real faults in a lab, each at its moment, and records the calls and jobs of the tool that meets them.
package inject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// An Injector serves one run of a tool.
type Injector struct {
	// lab is root's view.
	lab   *lab.Cluster
	cfg   lab.Config
	began time.Time
	// alive ends with Begin's context, and running also at End. A fault that has begun is healed under alive.
	alive, running context.Context
	stop           context.CancelFunc
	work           sync.WaitGroup
	// turn is held by the one outage that may be under way.
	turn sync.Mutex
	jobs *jobLog

	mu      sync.Mutex
	waiting []faults.Fault
	seen    trace.Trace
	// counted are the commands of the calls that are moments.
	counted []string
	// held, if it is set, must close before a call may go to the controller.
	held chan struct{}
	// ended are the jobs that have come to the gate at their end.
	ended []target
	// lags are the spells of lagging accounting that have not ended.
	lags    []*lag
	trouble error
}

// Begin starts to watch a lab whose Config came from [Prepare]. With no faults it only records. ctx must last until End.
func Begin(ctx context.Context, c *lab.Cluster, list []faults.Fault) (*Injector, error) {
	in := &Injector{lab: c.As("root"), cfg: c.Config(), alive: ctx, waiting: slices.Clone(list)}
	if err := checkPrepared(in.cfg, list); err != nil {
		return nil, err
	}
	in.running, in.stop = context.WithCancel(ctx)
	if err := in.setUp(list); err != nil {
		in.stop()
		in.work.Wait()
		return nil, fmt.Errorf("prepare the faults: %w", err)
	}
	// Each job must be seen in its last state before the controller forgets it.
	interval := 10 * time.Second
	if get(in.cfg.Conf.Slurm, "MinJobAge") != "" {
		interval = time.Second
	}
	in.work.Go(func() { poll.Every(in.running, interval, func() { _, _ = in.jobs.look(in.running) }) })
	return in, nil
}

// impatient is for the one call that must time out. It waits a second, and every other call as long as it would.
const impatient = "SLURM_CONF=" + folder + "/conf/slurm.conf"

// Slurm looks for its other files beside slurm.conf.
const makeFolder = `rm -rf "$0" && mkdir -m 777 "$0" && cd "$0" && mkfifo -m 666 events && cp -rs /etc/slurm/ conf && rm conf/slurm.conf &&
{ sed -E 's/(^|\s)MessageTimeout\s*=\s*\S+//I' /etc/slurm/slurm.conf; echo; echo MessageTimeout=1; } >conf/slurm.conf`

func (in *Injector) setUp(list []faults.Fault) (err error) {
	ctx, cancel := in.step()
	defer cancel()
	if len(list) > 0 {
		if _, err := in.lab.Login().Run(ctx, "bash", "-c", makeFolder, folder); err != nil {
			return err
		}
	}
	var events io.Reader = strings.NewReader("")
	if slices.ContainsFunc(list, func(f faults.Fault) bool { return f.At.Event != "" }) {
		if events, err = in.listenAtGate(); err != nil {
			return err
		}
	}
	// Otherwise the tool's first submission would wait for this. Whoever supervises the lab tells of its errors.
	_ = in.lab.EnforceLimits(ctx)
	if in.jobs, err = newJobLog(ctx, in.lab); err != nil {
		return err
	}
	in.began = in.jobs.began
	in.work.Go(func() { in.tendGate(events) })
	return nil
}

// step bounds the causing or the healing of a fault.
func (in *Injector) step() (context.Context, context.CancelFunc) {
	return context.WithTimeout(in.alive, local.Stretch(2*time.Minute))
}

// Around runs one of the tool's calls, and the faults whose moment it is. run must add env to the call's environment.
func (in *Injector) Around(ctx context.Context, argv []string, run func(env ...string) (exitCode int)) int {
	index, due, ok := in.arrive(argv)
	if !ok {
		return run()
	}
	at := faults.Moment{Call: faults.Call{Command: argv[0]}}
	if at.AsksController() {
		in.awaitHeld(ctx)
	}
	stale := in.lagsThatEndWith(ctx, at)

	var env []string
	var strikes []*strike
	for _, f := range due {
		if s := in.strike(f, target{}); s != nil {
			strikes = append(strikes, s)
		}
		if f.Kind == faults.LostRequest || f.Kind == faults.LostReply {
			env = append(env, impatient)
		}
	}
	// End does not wait for a call that the tool has left behind.
	in.work.Done()
	code := run(env...)
	for _, s := range strikes {
		s.callEnded(code == 0)
	}
	for _, each := range stale {
		each.end()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.seen.Calls[index].To, in.seen.Calls[index].Code = time.Since(in.began), code
	return code
}

// arrive records a call, and takes the faults whose moment it is. Unless End has begun, it adds one to work.
func (in *Injector) arrive(argv []string) (index int, due []faults.Fault, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.running.Err() != nil {
		return 0, nil, false
	}
	in.work.Add(1)
	in.seen.Calls = append(in.seen.Calls, trace.Call{Span: trace.Span{From: time.Since(in.began)}, Argv: slices.Clone(argv), Code: trace.Unfinished})
	if trace.Counts(argv) {
		in.counted = append(in.counted, argv[0])
		due = in.take(func(m faults.Moment) bool { return m.IsLastOf(in.counted) })
	}
	return len(in.seen.Calls) - 1, due, true
}

// take needs mu. It returns the faults that need the daemons up before the one that takes a daemon away.
func (in *Injector) take(isNow func(faults.Moment) bool) []faults.Fault {
	var first, last []faults.Fault
	in.waiting = slices.DeleteFunc(in.waiting, func(f faults.Fault) bool {
		switch {
		case !isNow(f.At):
			return false
		case f.Kind.Overlaps():
			first = append(first, f)
		case len(last) > 0:
			return false // Two lines have named one call in different ways. This one is reported as missed.
		default:
			last = append(last, f)
		}
		return true
	})
	return append(first, last...)
}

func (in *Injector) awaitHeld(ctx context.Context) {
	in.mu.Lock()
	held := in.held
	in.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-ctx.Done():
		}
	}
}

func (in *Injector) fail(what any, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err != nil && in.trouble == nil {
		in.trouble = fmt.Errorf("%s: %w", what, err)
	}
}

// End heals what still lasts, and returns what was seen. An error is the lab's own, and says nothing of the tool.
func (in *Injector) End(ctx context.Context) (trace.Trace, error) {
	took := time.Since(in.began)
	// Once it is healed, a job that the tool left waiting may start. But in an outage there is nobody to ask.
	var unhealed []lab.JobInfo
	if in.turn.TryLock() {
		briefly, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
		unhealed, _ = in.jobs.look(briefly)
		cancel()
		in.turn.Unlock()
	}
	in.mu.Lock()
	in.stop()
	in.mu.Unlock()
	in.work.Wait()

	ctx, cancel := context.WithTimeout(ctx, local.Stretch(time.Minute))
	defer cancel()
	jobs, err := in.jobs.last(ctx, unhealed)
	in.mu.Lock()
	defer in.mu.Unlock()
	seen := trace.Trace{Took: took, Calls: slices.Clone(in.seen.Calls), Jobs: jobs, Strikes: slices.Clone(in.seen.Strikes)}
	for i, call := range seen.Calls {
		seen.Calls[i].To = cmp.Or(call.To, took)
	}
	return seen, errors.Join(in.trouble, err)
}
