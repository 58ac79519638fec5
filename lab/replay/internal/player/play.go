package player

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// The states of a job that has not run, beside Slurm's CANCELLED.
const (
	Refused      = "REFUSED"
	Pending      = "PENDING"
	NotSubmitted = "NOT_SUBMITTED"
)

// An Outcome is what became of a job. Start and End are of its last run, or trace.None.
type Outcome struct {
	State, Reason           string
	Account, Partition, QOS string
	Start, End, CPUs        int64
	Requeues                int
}

// A Span is a time for which a job held CPUs.
type Span struct{ From, To, CPUs int64 }

// A Run is one playing of a trace.
type Run struct {
	// Outcomes are in the order of the trace's jobs.
	Outcomes []Outcome
	Use      []Span
	CPUs     int64
	Slurm    string
	// Whole is false if it was cut short, at the time Reached.
	Whole   bool
	Reached int64
	Notes   []string
	Cost    struct{ Stops, DriverKiB, Milliseconds, ControllerMilliseconds int64 }
}

// BuildImage builds the lab's image, which all its runs share.
func (s *Site) BuildImage(ctx context.Context, progress io.Writer) error {
	cfg, err := convert[lab.Config](s.cfg)
	if err == nil {
		cfg.Progress = progress
		_, err = lab.BuildImage(ctx, cfg)
	}
	return err
}

// Play starts a lab, plays the trace and removes the lab. With an error it still returns what it has seen.
// say gets a line of progress now and then.
func (s *Site) Play(ctx context.Context, say func(format string, args ...any)) (run *Run, err error) {
	run = &Run{Outcomes: make([]Outcome, len(s.trace.Jobs)), Reached: trace.None, Notes: slices.Clone(s.Notes)}
	for i := range run.Outcomes {
		run.Outcomes[i] = Outcome{Start: trace.None, End: trace.None}
	}
	heard := &listener{run, s.names, map[int]int64{}, map[string]string{}}
	defer s.conclude(heard)

	origin := originAfter(time.Now(), s.trace.Began)
	cluster, err := s.start(ctx, origin)
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	run.Slurm = cluster.Version().String()
	host := cluster.As("root").Controller()
	if !s.cfg.NoAccounting {
		notes, err := s.addMissing(ctx, host)
		if run.Notes = append(run.Notes, notes...); err != nil {
			return run, err
		}
	}
	if len(s.closed) > 0 {
		if _, err := host.Run(ctx, "scontrol", "update", "State=DRAIN", "Reason=closed", "NodeName="+slurm.CompressHostList(s.closed)); err != nil {
			return run, err
		}
	}
	say("Slurm %s is up", run.Slurm)
	if err := s.drive(ctx, host, origin, heard, say); err != nil && ctx.Err() == nil {
		return run, cmp.Or(cluster.Health(ctx), err)
	} else if err != nil {
		return run, ctx.Err()
	}
	say("%s of the trace took %.1f s", duration.Format(time.Duration(run.Reached)*time.Second), float64(run.Cost.Milliseconds)/1000)
	return run, nil
}

func (s *Site) start(ctx context.Context, origin time.Time) (*lab.Cluster, error) {
	own := s.cfg
	own.Reservations, _ = s.reservationsFrom(origin) // prepare has checked them.
	cfg, err := convert[lab.Config](own)
	if err != nil {
		return nil, err
	}
	return lab.Start(ctx, cfg)
}

func (s *Site) drive(ctx context.Context, host *lab.Container, origin time.Time, heard *listener, say func(string, ...any)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	jobs, toDriver := io.Pipe()
	events, fromDriver := io.Pipe()
	defer func() { _, _ = jobs.Close(), events.Close() }()
	driver := host.Command(ctx, "/opt/build/"+driverFolder+"/driver", strconv.FormatInt(origin.Unix(), 10), plan.ScriptDir+"/clock")
	driver.Stdin, driver.Stdout = jobs, fromDriver
	go func() { toDriver.CloseWithError(s.writeJobs(toDriver)) }()
	go func() { fromDriver.CloseWithError(driver.Run()) }()

	lines, lastSaid := bufio.NewReader(events), time.Now()
	for !heard.Whole {
		line, err := lines.ReadString('\n')
		if exit, failed := errors.AsType[*lab.ExitError](err); failed && exit.Stderr != "" {
			return errors.New(exit.Stderr)
		} else if err != nil {
			return fmt.Errorf("the replay's driver ended early: %w", err)
		}
		if err := heard.hear(line[:len(line)-1]); err != nil {
			return err
		}
		if time.Since(lastSaid) > 5*time.Second && heard.Reached >= 0 {
			lastSaid = time.Now()
			submitted, _ := slices.BinarySearchFunc(s.trace.Jobs, heard.Reached+1, func(j trace.Job, at int64) int { return cmp.Compare(j.Submit, at) })
			say("at %s: %d of %d jobs submitted, %d running", duration.Format(time.Duration(heard.Reached/60)*time.Minute), submitted, len(s.trace.Jobs), len(heard.since))
		}
	}
	return nil
}

// conclude gives a state to the jobs of which a run that was cut short has not heard.
func (s *Site) conclude(heard *listener) {
	for index := range heard.since {
		heard.closeSpan(index, max(heard.Reached, heard.since[index]))
	}
	elsewhere := 0
	for i, j := range s.trace.Jobs {
		if o := &heard.Outcomes[i]; o.State == "" && j.Submit <= heard.Reached {
			o.State = Pending
		} else if o.State == "" {
			o.State = NotSubmitted
		}
		if j.Reservation != "" && !s.hasReservation(j.Reservation) {
			elsewhere++
		}
	}
	if elsewhere > 0 {
		heard.Notes = append(heard.Notes, fmt.Sprintf("jobs that ran in a reservation which the lab lacks, and are submitted without it: %d", elsewhere))
	}
}
