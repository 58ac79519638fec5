package leftjobs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The reasons that can keep a job pending for good. A job with any other is waited for.
var (
	needsAPerson = regexp.MustCompile(`^(JobHeld|JobHoldMaxRequeue|DependencyNeverSatisfied)|held`)
	overALimit   = regexp.MustCompile(`^(Assoc|QOS|Max|Invalid|Account|BadConstraints|Licenses|ReservationDeleted)`)
	needsNodes   = regexp.MustCompile(`^(ReqNodeNotAvail|Nodes required|NodeDown|Resources|Priority)`)
)

// longestRequeueDelay is a little over Slurm's default. A job that waits it out has work left, however short the wait for it is.
const longestRequeueDelay = 130 * time.Second

// An entry is a job with the further columns that tell whether it will start.
type entry struct {
	lab.JobInfo
	eligible, lastPass time.Time
	dependency         string
}

func entries(queue []lab.JobInfo) (all []entry) {
	for _, job := range queue {
		// A time that cannot be read is zero, and the job is then waited for.
		eligible, _ := slurm.ParseTime(job.Fields.Get("EligibleTime"))
		lastPass, _ := slurm.ParseTime(job.Fields.Get("LastSchedEval"))
		all = append(all, entry{job, eligible, lastPass, job.Fields.Get("Dependency")})
	}
	return all
}

// A moment is what is known of a lab beside its queue. Its times are the lab's.
type moment struct {
	// began and deadline are those of the wait.
	now, began, deadline time.Time
	// idleSince is when the wait first found no job at work, or zero while one is.
	idleSince time.Time
	// backfill is the time within which the backfill scheduler looks at what has changed.
	backfill time.Duration
	// nodesOut is set if some nodes are down or drained, and none is on its way up or down.
	nodesOut bool
}

// sortOut returns the jobs that have not ended: those that may yet run, and those that cannot start before the deadline.
func sortOut(queue []entry, at moment) (live, stuck []lab.JobInfo) {
	// A reason outlives its cause until the scheduler's next pass. Slurm's times are whole seconds.
	settled := at.began.Add(time.Second)
	var open []entry
	for _, job := range queue {
		if !job.State.Final() {
			open = append(open, job)
		} else if job.End.After(settled) {
			settled = job.End
		}
	}
	// The main scheduler passes over every job behind one that lacks nodes. Only backfill starts those.
	calm := !at.idleSince.IsZero() && min(at.now.Sub(at.idleSince), at.now.Sub(settled)) > at.backfill
	isStuck := func(job entry) bool {
		switch {
		case job.State != lab.Pending:
			return job.isHeld()
		case job.Reason == "BeginTime" && job.Restarts > 0 && job.eligible.Before(at.now.Add(longestRequeueDelay)):
			return false
		case needsAPerson.MatchString(job.Reason), job.Reason == "BeginTime" && job.eligible.After(at.deadline):
			return true
		case strings.HasPrefix(job.Reason, "Partition"):
			// Slurm does not note its passes over such a job, but makes one soon after a partition has changed.
			return calm
		case overALimit.MatchString(job.Reason), at.nodesOut && needsNodes.MatchString(job.Reason):
			return calm && job.lastPass.After(settled)
		}
		return job.isBehind(stuck)
	}
	for found := -1; found != len(stuck); {
		found = len(stuck)
		var rest []entry
		for _, job := range open {
			if isStuck(job) {
				stuck = append(stuck, job.JobInfo)
			} else {
				rest = append(rest, job)
			}
		}
		open = rest
	}
	for _, job := range open {
		live = append(live, job.JobInfo)
	}
	return live, stuck
}

func (job entry) isAtWork() bool {
	return !job.State.Final() && job.State != lab.Pending && !job.isHeld()
}

var backfillInterval = regexp.MustCompile(`(?i)bf_interval=(\d+)`)

// backfillPeriod reads SchedulerParameters. 30 s is Slurm's default.
func backfillPeriod(parameters string) time.Duration {
	seconds := 30
	if found := backfillInterval.FindStringSubmatch(parameters); found != nil {
		seconds, _ = strconv.Atoi(found[1])
	}
	return time.Duration(seconds) * time.Second
}

// isHeld is for the holds that have a state of their own.
func (job entry) isHeld() bool {
	return slices.Contains([]lab.JobState{"REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}, job.State)
}

// isBehind reads squeue's column, as in "afterok:3(failed),afterany:4_*(unfulfilled)". With "?" one term is enough.
func (job entry) isBehind(stuck []lab.JobInfo) bool {
	blocks := func(term string) bool {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(term, "(unfulfilled)"), ":")
		return strings.HasSuffix(term, "(failed)") || strings.HasSuffix(term, "(unfulfilled)") && slices.ContainsFunc(stuck, func(other lab.JobInfo) bool {
			if kind == "singleton" {
				return other.Name == job.Name && other.User == job.User
			}
			return slurm.WholeJob(other.ID) == slurm.WholeJob(rest)
		})
	}
	if strings.Contains(job.dependency, "?") {
		return !slices.ContainsFunc(strings.Split(job.dependency, "?"), func(term string) bool { return !blocks(term) })
	}
	return slices.ContainsFunc(strings.Split(job.dependency, ","), blocks)
}

func nodesOut(nodes []lab.NodeInfo) bool {
	has := func(states ...lab.NodeState) bool {
		return slices.ContainsFunc(nodes, func(node lab.NodeInfo) bool { return slices.ContainsFunc(states, node.Is) })
	}
	return has(lab.NodeDown, lab.NodeDrain, lab.NodeNotResponding, "FAIL") &&
		!has(lab.NodePoweringUp, lab.NodePoweringDown, "POWER_UP", "REBOOT_REQUESTED", "REBOOT_ISSUED")
}
