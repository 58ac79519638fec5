package clock

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Lab is one whose clock can move.
type Lab struct {
	// Run runs a command as root beside the controller.
	Run func(ctx context.Context, argv ...string) ([]byte, error)
	// Jump moves the clock by whole seconds, and returns the time just after.
	Jump func(ctx context.Context, length time.Duration) (time.Time, error)
	// Look and Jobs give what the image's "clock" prints: beside the controller, and in one container.
	Look func(ctx context.Context, stateFolder string) ([]byte, error)
	Jobs func(ctx context.Context, container string) ([]byte, error)
	// Containers gives the container of each node that can answer.
	Containers func(ctx context.Context) (map[string]string, error)

	Accounting bool
	// Idles are the times after which the nodes of pools are powered down.
	Idles []time.Duration
}

// A mover is one advance under way.
type mover struct {
	Lab
	rules rules
	situation
	// restless is set while a job has been seen to compute on and on, and stuck has all else that was awaited in vain.
	restless bool
	stuck    map[string]bool
}

// Advance moves the clock by length, rounded up to whole seconds. It returns how far the clock has moved, also beside an error.
func Advance(ctx context.Context, lab Lab, length time.Duration) (moved time.Duration, err error) {
	m := &mover{Lab: lab, stuck: map[string]bool{}}
	m.starts, m.warnings = map[string]time.Time{}, map[span][]time.Duration{}
	if err := m.readRules(ctx); err != nil {
		return 0, err
	}
	if err := m.settle(ctx, arrival{due: true}); err != nil {
		return 0, err
	}
	for length = duration.WholeSeconds(length); moved < length; {
		if err := m.readDues(ctx); err != nil {
			return moved, err
		}
		hop, due := m.nextHop(m.rules, length-moved)
		landed, err := m.Jump(ctx, hop)
		if err != nil {
			return moved, err
		}
		moved += hop
		next := arrival{landed: landed, checks: hop >= period, due: due || moved == length}
		next.backfills = !next.due && hop >= m.rules.passes[1] && !m.stop.After(m.changed)
		if err := m.settle(ctx, next); err != nil {
			return moved, err
		}
	}
	if m.Accounting {
		// slurmdbd does this by itself only when a real hour has passed.
		_, err = m.Run(ctx, "sacctmgr", "--immediate", "rollup")
	}
	return moved, err
}

func (m *mover) readRules(ctx context.Context) error {
	config, err := m.Run(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	partitions, err := m.Run(ctx, "scontrol", "--all", "show", "partition")
	if err != nil {
		return err
	}
	m.rules, err = parseRules(string(config), string(partitions))
	m.rules.idles = m.Idles
	return err
}

// readDues adds what a look does not show.
func (m *mover) readDues(ctx context.Context) error {
	var all errgroup.Group
	var mu sync.Mutex
	read := func(parse func(string) ([]time.Time, error), argv ...string) {
		all.Go(func() error {
			out, err := m.Run(ctx, argv...)
			if err != nil {
				return err
			}
			dues, err := parse(string(out))
			mu.Lock()
			defer mu.Unlock()
			m.others = append(m.others, dues...)
			return err
		})
	}
	read(func(text string) ([]time.Time, error) { return reservationDues(text, m.rules) }, "scontrol", "show", "reservation")
	read(func(text string) ([]time.Time, error) { return nodeDues(text, m.rules) }, "scontrol", "--all", "show", "node")
	if slices.ContainsFunc(m.jobs, job.runs) {
		delimiter := slurm.NewDelimiter()
		read(func(text string) ([]time.Time, error) { return stepDues(text, delimiter) },
			"squeue", "--noheader", "--all", "--steps", "--Format="+slurm.SqueueFormat(stepColumns, delimiter))
		if m.rules.enforcesLimits {
			read(func(text string) ([]time.Time, error) { return limitDues(text, m.now, m.jobs), nil },
				"scontrol", "show", "assoc_mgr", "flags=assoc,qos")
		}
		m.readWarnings(ctx)
	}
	if err := all.Wait(); err != nil {
		return fmt.Errorf("read what falls due: %w", err)
	}
	return nil
}

// readWarnings may learn nothing, as while the file is being replaced. The clock then goes a minute at a time.
func (m *mover) readWarnings(ctx context.Context) {
	unknown := map[span]bool{}
	for _, j := range m.jobs {
		if _, known := m.warnings[j.span()]; !known && j.runs() && j.limit > 0 {
			unknown[j.span()] = true
		}
	}
	if len(unknown) == 0 {
		return
	}
	state, _ := m.Run(ctx, "cat", m.rules.stateFolder+"/job_state")
	for of := range unknown {
		if warnings, found := findWarnings(state, of); found {
			m.warnings[of] = warnings
		}
	}
}
