package volume

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// ClockFile holds the seconds by which the lab's time is ahead, once its clock has moved.
const ClockFile = plan.DataDir + "/clock/offset"

const clockProgram = plan.ScriptDir + "/clock"

// LockClock keeps every other process of this user from moving the clock. Whoever needs both takes this before [Volume.Lock].
func (s *Volume) LockClock(ctx context.Context) (unlock func(), err error) {
	return local.Lock(ctx, "clock-"+s.id)
}

// Now is the lab's time.
func (s *Volume) Now(ctx context.Context) (time.Time, error) {
	microseconds, err := number(s.script(ctx, nil, "now"))
	return time.UnixMicro(microseconds).UTC(), err
}

// A Leg is the part of an advance that the lab takes by itself, in a few seconds of real time.
type Leg struct {
	// Until is how far ahead the clock may get, and Stride is its longest hop.
	Until, Stride time.Duration
	// PassedOver are the IDs of the jobs that it does not wait for, and perhaps NoJob.
	PassedOver []string
}

// NoJob stands for the processes that are neither a job's nor a daemon.
const NoJob = "0"

// An Arrival is where a Leg has ended.
type Arrival struct {
	Now   time.Time
	Ahead time.Duration
	// Held is true if the lab did not come to rest there. Absent names a daemon that did not follow the clock.
	Held   bool
	Absent string
	// Restless has the names of the processes that were not at rest, by their job's ID, and Daemons has the busy ones of those.
	// They are empty unless the lab was held, or something was passed over.
	Restless map[string][]string
	Daemons  []string
}

// ClockAhead is how far the clock has moved. It waits for the end of a Leg that is under way.
func (s *Volume) ClockAhead(ctx context.Context) (time.Duration, error) {
	out, err := s.hosts.Query(ctx, nil, clockProgram, "ahead")
	if err != nil {
		return 0, err
	}
	stop, err := parseArrival(string(out))
	return stop.Ahead, err
}

// MoveClock takes a Leg. It needs every container that runs.
func (s *Volume) MoveClock(ctx context.Context, p *plan.Lab, containers []string, leg Leg) (Arrival, error) {
	nanos := func(length time.Duration) string { return strconv.FormatInt(int64(length), 10) }
	leader, token := p.ContainerOf(plan.Controller), strconv.Itoa(1+rand.N(1<<16-1))
	watchers := slices.DeleteFunc(slices.Clone(containers), func(name string) bool { return name == leader })
	outputs := make([]string, len(watchers)+1)
	all, ctx := errgroup.WithContext(ctx)
	for i, container := range append(watchers, leader) {
		argv := []string{clockProgram, "watch", token}
		if container == leader {
			argv = []string{clockProgram, "lead", token, strconv.Itoa(len(watchers)), nanos(local.Stretch(time.Second)), nanos(leg.Until), nanos(leg.Stride), leaderOptions(p)}
		}
		all.Go(func() error {
			out, err := s.hosts.RootOn(ctx, container, append(argv, leg.PassedOver...)...)
			outputs[i] = string(out)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return Arrival{}, err
	}
	return parseArrival(strings.Join(outputs, ""))
}

func leaderOptions(p *plan.Lab) string {
	options := "-"
	if !p.Config.NoAccounting {
		options += "d"
	}
	// With the lab's own settings, slurmdbd only rolls up, and a late rollup gives the same.
	if len(p.Config.Conf.Slurmdbd) > 0 {
		options += "p"
	}
	// Slurm runs a program to ask for a node, which the autoscaler launches in real time.
	if len(p.Pools()) > 0 {
		options += "o"
	}
	if p.NotesAnswersLate() {
		options += "a"
	}
	return options
}

func parseArrival(text string) (Arrival, error) {
	stop := Arrival{Restless: map[string][]string{}}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		first, name, _ := strings.Cut(rest, " ")
		value, err := strconv.ParseInt(first, 10, 64)
		switch {
		case err != nil:
			return stop, fmt.Errorf("the image's clock printed %.80q", line)
		case kind == "ahead":
			stop.Ahead = time.Duration(value)
		case kind == "now":
			stop.Now = time.Unix(0, value).UTC()
		case kind == "held":
			stop.Held, stop.Absent = true, strings.TrimPrefix(name, "busy")
		case kind == "daemon":
			stop.Daemons = append(stop.Daemons, name)
		default:
			stop.Restless[first] = append(stop.Restless[first], name)
		}
	}
	return stop, nil
}

func number(out []byte, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
}
