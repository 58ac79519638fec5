package inject

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

// A target is a job, or one task of an array, that waits at the gate.
type target struct {
	// id is a plain number, also for a task, and whole is that of the submission.
	id, whole, node string
	restarts        int
}

// is tells one life of a requeued job from the next.
func (t target) is(job lab.JobInfo) bool {
	return job.Fields.Get("JobID") == t.id && job.Restarts == t.restarts
}

// listenAtGate returns a line for each job that gate.sh holds, until the run ends.
func (in *Injector) listenAtGate() (io.Reader, error) {
	lines, output := io.Pipe()
	// With the pipe open for writing too, cat meets no end.
	listener := in.lab.Login().Command(in.running, "bash", "-c", `exec cat <>"$0"`, folder+"/events")
	listener.Stdout = output
	if err := listener.Start(); err != nil {
		return nil, err
	}
	in.work.Go(func() {
		if err := listener.Wait(); in.running.Err() == nil {
			in.fail("the jobs' events", err)
		}
		_ = output.Close()
		ctx, cancel := in.step()
		defer cancel()
		_, err := in.lab.Login().Run(ctx, "rm", "-f", folder+"/events") // This opens the gate for good.
		in.fail("open the jobs' gate", err)
	})
	return lines, nil
}

// tendGate lets each job go when its faults are in force.
func (in *Injector) tendGate(events io.Reader) {
	for scanner := bufio.NewScanner(events); scanner.Scan(); {
		var event faults.Event
		var on target
		if _, err := fmt.Sscan(scanner.Text(), &event, &on.id, &on.restarts, &on.node); err != nil {
			continue
		}
		// Side by side, since a job that is being preempted at its start also comes to its end.
		in.work.Go(func() {
			err := in.meet(event, on)
			if err == nil {
				err = in.lab.Login().WriteFile(in.running, fmt.Sprintf("%s/go.%s.%s.%d", folder, event, on.id, on.restarts), nil, 0o644)
			}
			if in.running.Err() == nil {
				in.fail("job "+on.id, err)
			}
		})
	}
}

// meet causes the faults of a job's event. An array starts with its first task, and ends with its last.
func (in *Injector) meet(event faults.Event, on target) error {
	in.mu.Lock()
	awaited := slices.ContainsFunc(in.waiting, func(f faults.Fault) bool { return f.At.Event == event })
	if event == faults.End {
		in.ended = append(in.ended, on)
	}
	in.mu.Unlock()
	if !awaited {
		return nil
	}
	jobs, err := in.jobs.await(in.running)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(jobs, on.is)
	if i < 0 || jobs[i].State != lab.Running {
		return nil
	}
	on.whole = wholeID(jobs[i])
	now := faults.Moment{Job: in.jobs.number(on.whole), Event: event}
	in.mu.Lock()
	isEarly := event == faults.End && slices.ContainsFunc(jobs, func(job lab.JobInfo) bool {
		return job.ArrayID == on.whole && isUnended(job) && !slices.ContainsFunc(in.ended, func(t target) bool { return t.is(job) })
	})
	due := in.take(func(m faults.Moment) bool { return m == now && !isEarly })
	in.mu.Unlock()
	for _, f := range due {
		if s := in.strike(f, on); s != nil {
			close(s.answered)
		}
	}
	return nil
}
