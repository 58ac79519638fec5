package clock

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// This file lists what is known to lie still. Anything else makes the clock go a minute at a time.

const forEver = time.Duration(math.MaxInt64)

// quietFor is how long nothing can fall due in slurmctld that a later catching up would not give.
func (l Lab) quietFor(ctx context.Context, jobs []job, now time.Time) (time.Duration, error) {
	quiet := jobsQuietFor(jobs, now)
	if quiet <= 0 {
		return 0, nil
	}
	var c cluster
	var all errgroup.Group
	for text, command := range map[*string]string{
		&c.config: "scontrol show config", &c.partitions: "scontrol --all show partition", &c.nodes: "scontrol --all show node",
		&c.reservations: "scontrol --all show reservation", &c.triggers: "strigger --get --noheader",
	} {
		all.Go(func() error {
			out, err := l.Run(ctx, strings.Fields(command)...)
			*text = string(out)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return 0, err
	}
	return min(quiet, c.quietFor(now)), nil
}

func jobsQuietFor(jobs []job, now time.Time) time.Duration {
	quiet := forEver
	for _, j := range jobs {
		waits := j.state == slurm.Pending && j.deadline.IsZero()
		switch {
		case j.state.Final(), waits && (j.reason == "JobHeldUser" || j.reason == "JobHeldAdmin"):
		case waits && j.reason == "BeginTime":
			quiet = min(quiet, j.eligible.Sub(now))
		default:
			return 0
		}
	}
	return quiet
}

// A cluster is what Slurm's commands print of all but the jobs.
type cluster struct{ config, partitions, nodes, reservations, triggers string }

var (
	stillStates = []string{"IDLE", "DOWN", "DRAIN", "FUTURE", "CLOUD", "DYNAMIC_NORM", "EXTERNAL", "POWERED_DOWN", "NOT_RESPONDING"}
	suspendTime = regexp.MustCompile(`\bSuspendTime *= *(\d+)`)
)

func (c cluster) quietFor(now time.Time) time.Duration {
	nodes, nodesErr := slurm.ParseShow(c.nodes, "NodeName")
	reservations, reservationsErr := slurm.ParseShow(c.reservations, "ReservationName")
	checksHealth := !strings.HasPrefix(slurm.ParseConfig(c.config).Get("HealthCheckInterval"), "0")
	if nodesErr != nil || reservationsErr != nil || checksHealth || strings.TrimSpace(c.triggers) != "" {
		return 0
	}
	quiet := forEver
	for _, reservation := range reservations {
		quiet = min(quiet, timeOf(reservation, "StartTime").Sub(now))
	}
	idleTimes := suspendTime.FindAllStringSubmatch(c.config+c.partitions, -1)
	for _, node := range nodes {
		states := strings.Split(slurm.Fields(node).Get("State"), "+")
		off := slices.Contains(states, "POWERED_DOWN")
		if slices.ContainsFunc(states, func(state string) bool { return !slices.Contains(stillStates, state) }) ||
			slices.Contains(states, "NOT_RESPONDING") && !off && !slices.Contains(states, "DOWN") {
			return 0
		}
		if resumes := timeOf(node, "ResumeAfterTime"); !resumes.IsZero() {
			quiet = min(quiet, resumes.Sub(now))
		}
		for _, found := range idleTimes {
			seconds, _ := strconv.ParseInt(found[1], 10, 64)
			// A node that is still on well after that time is exempt.
			if left := timeOf(node, "LastBusyTime").Add(time.Duration(seconds) * time.Second).Sub(now); !off && left > -runUp {
				quiet = min(quiet, left)
			}
		}
	}
	return max(quiet, 0)
}
