package leftjobs

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab"
)

func TestOnlyJobsThatCannotStartAreGivenUp(t *testing.T) {
	second := func(n int64) time.Time { return time.Unix(n, 0) }
	pending := func(reason string, lastPass int64) entry {
		return entry{JobInfo: lab.JobInfo{State: lab.Pending, Reason: reason}, lastPass: second(lastPass)}
	}
	behind := func(dependency string) entry {
		return entry{JobInfo: lab.JobInfo{State: lab.Pending, Reason: "Dependency"}, dependency: dependency}
	}
	begins := func(at int64) entry {
		return entry{JobInfo: lab.JobInfo{State: lab.Pending, Reason: "BeginTime"}, eligible: second(at)}
	}
	requeued := func(at int64) entry {
		return entry{JobInfo: lab.JobInfo{State: lab.Pending, Reason: "BeginTime", Restarts: 1}, eligible: second(at)}
	}
	held, running := pending("JobHeldUser", 0), entry{JobInfo: lab.JobInfo{State: lab.Running}}
	endedAt6 := entry{JobInfo: lab.JobInfo{State: lab.Completed, End: second(6)}}
	endedAt7 := entry{JobInfo: lab.JobInfo{State: lab.Completed, End: second(7)}}

	for name, each := range map[string]struct {
		queue    []entry
		nodesOut bool
		busyTill int64
		stuck    string
	}{
		"an unknown reason":               {queue: []entry{pending("SomethingNew", 9), pending("", 9)}, nodesOut: true},
		"a chain, from its end":           {queue: []entry{behind("afterok:2(unfulfilled)"), behind("afterany:3_*(unfulfilled)"), held}, stuck: "3 2 1"},
		"one of two will do":              {queue: []entry{held, running, behind("afterok:1(unfulfilled)?afterok:2(unfulfilled)")}, stuck: "1"},
		"both are needed":                 {queue: []entry{held, running, behind("afterok:2(unfulfilled),afterok:1(unfulfilled)")}, stuck: "1 3"},
		"a singleton":                     {queue: []entry{held, behind("singleton(unfulfilled)")}, stuck: "1 2"},
		"begin times":                     {queue: []entry{begins(60), begins(61)}, stuck: "2"},
		"a requeue's delay":               {queue: []entry{requeued(120), requeued(3600)}, stuck: "2"},
		"a limit, judged before the wait": {queue: []entry{pending("QOSMaxCpuPerJobLimit", 1), pending("QOSMaxCpuPerJobLimit", 2)}, stuck: "2"},
		"a limit that a job uses up":      {queue: []entry{running, pending("AssocMaxJobsLimit", 9)}},
		"a limit that a job has freed":    {queue: []entry{endedAt6, pending("AssocMaxJobsLimit", 6)}},
		"a partition":                     {queue: []entry{pending("PartitionDown", 0)}, stuck: "1"},
		"one of two partitions":           {queue: []entry{running, pending("PartitionTimeLimit", 0)}},
		"requeued and held":               {queue: []entry{{JobInfo: lab.JobInfo{State: "REQUEUE_HOLD"}}, pending("Licenses", 9)}, stuck: "1 2"},
		"nodes that will come":            {queue: []entry{pending("Resources", 9)}},
		"a job that backfill may start":   {queue: []entry{pending("Priority", 9)}, nodesOut: true, busyTill: 7},
		"a job that backfill has left":    {queue: []entry{pending("Priority", 9)}, nodesOut: true, busyTill: 6, stuck: "1"},
		"a job that ended between looks":  {queue: []entry{endedAt7, pending("Priority", 9)}, nodesOut: true},
		"nodes that will not":             {queue: []entry{pending("Resources", 9)}, nodesOut: true, stuck: "1"},
	} {
		for i := range each.queue {
			each.queue[i].ID = strconv.Itoa(i + 1)
		}
		at := moment{began: second(0), now: second(9), deadline: second(60), nodesOut: each.nodesOut, backfill: 2 * time.Second}
		if !slices.ContainsFunc(each.queue, entry.isAtWork) {
			at.idleSince = second(each.busyTill)
		}
		_, stuck := sortOut(each.queue, at)
		var ids []string
		for _, job := range stuck {
			ids = append(ids, job.ID)
		}
		assert.Equal(t, each.stuck, strings.Join(ids, " "), name)
	}
}

func TestBackfillPeriod(t *testing.T) {
	for parameters, seconds := range map[string]time.Duration{"(null)": 30, "batch_sched_delay=0,bf_interval=1": 1, "BF_Interval=300,defer": 300} {
		assert.Equal(t, seconds*time.Second, backfillPeriod(parameters), parameters)
	}
}
