package inject

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// A healing ends a fault.
type healing func(context.Context) error

// cause returns when the fault is in force.
func (in *Injector) cause(ctx context.Context, s *strike, on target) (healing, error) {
	f := s.fault
	daemon := in.lab.Controller().Daemon(lab.Slurmctld)
	if f.At.AsksAccounting() {
		daemon = in.lab.Accounting().Daemon(lab.Slurmdbd)
	}
	switch f.Kind {
	case faults.LostRequest, faults.AccountingDown, faults.Restart:
		return daemon.Start, daemon.Stop(ctx)
	case faults.SlowReply:
		return daemon.Resume, daemon.Pause(ctx)
	case faults.LostReply:
		return s.loseReply(ctx, daemon)
	case faults.Failover:
		return in.failOver(ctx, daemon, s.answered)
	case faults.AccountingLags:
		return in.lockDatabase(ctx)
	case faults.LongWait:
		return in.reserveAll(ctx)
	case faults.Preempted:
		return in.preempt(ctx, on, f.At.Event)
	case faults.NodeLost:
		return in.loseNode(ctx, on)
	case faults.Forgotten:
		return in.forget(ctx, on)
	}
	return nil, errors.New("the lab cannot cause this")
}

func (in *Injector) slurm(ctx context.Context, command string, args ...string) error {
	_, err := in.lab.Login().Run(ctx, command, args...)
	return err
}

// loseReply leaves the request in the socket of a frozen controller.
func (s *strike) loseReply(ctx context.Context, controller *lab.Daemon) (healing, error) {
	return func(ctx context.Context) error {
		if err := controller.Resume(ctx); err != nil || !s.fault.At.Submits() {
			return err
		}
		// The tool goes on once the job is there, so that the run repeats. Slurm may also refuse the job.
		ctx, cancel := context.WithTimeout(ctx, local.Stretch(3*time.Second))
		defer cancel()
		poll.Until(ctx, s.hasNewJob)
		return nil
	}, controller.Pause(ctx)
}

// failOver leaves the backup in control until the call has its answer.
func (in *Injector) failOver(ctx context.Context, primary *lab.Daemon, answered <-chan struct{}) (healing, error) {
	backup := in.lab.Container("backup")
	return func(ctx context.Context) error {
		// This spares the wait for SlurmctldTimeout.
		if err := in.slurm(ctx, "scontrol", "takeover"); err != nil {
			return err
		}
		if err := in.lab.WaitController(ctx, backup.Name()); err != nil {
			return err
		}
		select {
		case <-answered:
		case <-in.running.Done():
		case <-time.After(local.Stretch(15 * time.Second)): // as for an srun
		}
		// Asked by the primary, a backup may take 30 s to let go.
		for _, step := range []healing{backup.Daemon(lab.Slurmctld).Stop, primary.Start, backup.Daemon(lab.Slurmctld).Start} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}, primary.Stop(ctx)
}

// lockDatabase takes the lock that a backup does. sacct still answers, and the controller's records queue up.
func (in *Injector) lockDatabase(ctx context.Context) (healing, error) {
	session, end := context.WithCancel(in.alive)
	input, statements := io.Pipe()
	answers, output := io.Pipe()
	client := in.lab.Accounting().Command(session, "mariadb", "--no-defaults", "--skip-ssl", "--socket=/run/mysqld/mysqld.sock", "--unbuffered", "--skip-column-names")
	client.Stdin, client.Stdout = io.MultiReader(strings.NewReader("FLUSH TABLES WITH READ LOCK; SELECT 'locked';\n"), input), output
	defer context.AfterFunc(ctx, end)()
	ended := make(chan error, 1)
	go func() {
		err := client.Run()
		_ = output.CloseWithError(err)
		_ = statements.Close()
		end()
		ended <- err
	}()
	if _, err := bufio.NewReader(answers).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	}
	return func(ctx context.Context) error {
		defer context.AfterFunc(ctx, end)()
		_ = statements.Close()
		return <-ended
	}, nil
}

// reserveAll keeps new jobs off the nodes, as before maintenance. Jobs that run go on.
func (in *Injector) reserveAll(ctx context.Context) (healing, error) {
	name := fmt.Sprint("ReservationName=slurmlab-", time.Since(in.began).Milliseconds())
	return func(ctx context.Context) error { return in.slurm(ctx, "scontrol", "delete", name) },
		in.slurm(ctx, "scontrol", "create", "reservation", name, "StartTime=now", "Duration=infinite", "Nodes=ALL", "Users=slurm", "Flags=IGNORE_JOBS,OVERLAP")
}

// urgent names the partition, and the job, that take a node from the tool.
const urgent = "slurmlab-urgent"

func (in *Injector) preempt(ctx context.Context, on target, at faults.Event) (healing, error) {
	heal := func(context.Context) error { return nil }
	var rival *lab.Job
	if get(in.cfg.Conf.Slurm, "PreemptType") == byTier && get(in.cfg.Conf.Slurm, "PreemptMode") == "REQUEUE" {
		if err := in.slurm(ctx, "scontrol", "create", "PartitionName="+urgent, "Nodes="+on.node, "PriorityTier=65533", "Hidden=YES"); err != nil {
			return nil, err
		}
		// A site's policy may refuse it.
		id, err := in.lab.As("slurm").Login().Run(ctx, "sbatch", "--parsable", "--partition="+urgent, "--job-name="+urgent,
			"--exclusive", "--mem=0", "--time=1", "--chdir=/", "--output=/dev/null", "--wrap=true")
		if err == nil {
			rival = in.lab.Job(id)
		}
		heal = func(ctx context.Context) error {
			if rival != nil {
				_ = in.slurm(ctx, "scancel", rival.ID) // It may have ended.
			}
			return in.lab.Wait(ctx, "the partition "+urgent+" to go", func(ctx context.Context) error {
				return in.slurm(ctx, "scontrol", "delete", "PartitionName="+urgent)
			})
		}
	}
	if rival == nil && in.slurm(ctx, "scontrol", "requeue", on.id) != nil {
		// As a preemption does with a job that cannot be requeued.
		if err := in.slurm(ctx, "scancel", on.id); err != nil {
			return nil, err
		}
	}
	return heal, in.awaitPreempted(ctx, on, at)
}

// loseNode starts the node again at once, and so spares the wait for SlurmdTimeout.
func (in *Injector) loseNode(ctx context.Context, on target) (healing, error) {
	node := in.lab.Container(on.node)
	if err := node.Kill(ctx); err != nil {
		return nil, err
	}
	err := in.slurm(ctx, "scontrol", "update", "NodeName="+on.node, "State=DOWN", "Reason=Not responding")
	return func(ctx context.Context) error {
		if in.isOnDemand(ctx, on.node) {
			return nil // The autoscaler replaces it.
		}
		if err := node.Start(ctx); err != nil {
			return err
		}
		_ = in.slurm(ctx, "scontrol", "update", "NodeName="+on.node, "State=RESUME") // With ReturnToService=2 it is back already.
		return nil
	}, err
}

func (in *Injector) isOnDemand(ctx context.Context, name string) bool {
	state, _ := in.lab.Login().Run(ctx, "sinfo", "--noheader", "--all", "--nodes="+name, "--Format=StateComplete:200")
	return strings.Contains(strings.ToLower(state), "cloud")
}

// awaitPreempted returns when the gate may open. At the start that is once the job is killed, or its script would begin.
// At the end it is sooner, since Slurm kills no TaskEpilog.
func (in *Injector) awaitPreempted(ctx context.Context, on target, at faults.Event) error {
	return in.lab.Wait(ctx, "job "+on.id+" to leave "+on.node, func(ctx context.Context) error {
		jobs, err := in.jobs.look(ctx)
		if slices.ContainsFunc(jobs, func(job lab.JobInfo) bool {
			return on.is(job) && job.State == lab.Running || at == faults.Start && job.Fields.Get("JobID") == on.id && job.State == lab.Completing
		}) {
			return errors.New("it is still there")
		}
		return err
	})
}

// forget holds the tool's calls to the controller from before the job ends until it is purged, as if the tool had polled too late.
func (in *Injector) forget(ctx context.Context, on target) (healing, error) {
	held := make(chan struct{})
	in.mu.Lock()
	in.held = held
	earlier := len(in.seen.Calls)
	in.mu.Unlock()

	// A question that is under way could still see the job's end.
	soon, cancel := context.WithTimeout(ctx, local.Stretch(3*time.Second))
	defer cancel()
	poll.Until(soon, func(context.Context) bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		return !slices.ContainsFunc(in.seen.Calls[:earlier], func(call trace.Call) bool {
			return call.Code == trace.Unfinished && (call.Argv[0] == "squeue" || call.Argv[0] == "scontrol")
		})
	})
	return func(ctx context.Context) error {
		defer close(held)
		// Slurm purges every 10 s, so there is no use in asking often.
		for ; in.running.Err() == nil; poll.Pause(in.running, 250*time.Millisecond) {
			jobs, err := in.jobs.await(ctx)
			if err != nil || !slices.ContainsFunc(jobs, func(job lab.JobInfo) bool { return wholeID(job) == on.whole }) {
				return err
			}
		}
		return nil
	}, nil
}
