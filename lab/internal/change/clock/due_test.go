package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAHopEndsAtTheNextThingThatFallsDue(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	running := job{id: "1", state: "RUNNING", start: now, end: now.Add(time.Hour), limit: time.Hour}
	warned := func(before ...time.Duration) map[span][]time.Duration {
		return map[span][]time.Duration{running.span(): before}
	}
	held := job{id: "2", state: "PENDING", reason: "JobHeldUser"}
	with := func(j job, change func(*job)) []job { change(&j); return []job{j} }

	for name, test := range map[string]struct {
		situation
		rules
		hop time.Duration
		due bool
	}{
		"an empty lab":       {hop: 7 * day},
		"a time limit":       {situation{jobs: []job{running}, warnings: warned()}, rules{}, time.Hour, true},
		"a warning":          {situation{jobs: []job{running}, warnings: warned(10 * time.Minute)}, rules{}, 50*time.Minute - period, true},
		"an unknown warning": {situation{jobs: []job{running}}, rules{}, time.Minute, true},
		"a begin time":       {situation{jobs: with(held, func(j *job) { j.eligible = now.Add(day) })}, rules{}, day, true},
		"the last start before a deadline": {
			situation{jobs: with(held, func(j *job) { j.deadline, j.limit = now.Add(3*time.Hour), time.Hour })}, rules{}, 2*time.Hour + time.Second, true,
		},
		"a delayed dependency": {
			situation{jobs: with(held, func(j *job) { j.delays = map[string]time.Duration{"1": time.Hour} }), starts: map[string]time.Time{"1": now}},
			rules{}, time.Hour, true,
		},
		"a reservation":             {situation{others: []time.Time{now.Add(-time.Hour), now.Add(2 * day)}}, rules{}, 2 * day, true},
		"a reset of usage":          {situation{}, rules{resetsUsage: true}, 12*time.Hour - period, true},
		"a turn after a change":     {situation{changed: now}, rules{}, period, false},
		"a turn before the end":     {situation{jobs: []job{held}}, rules{}, 7*day - period, false},
		"decay under a running job": {situation{jobs: []job{running}, warnings: warned()}, rules{keepsUsage: true, halfLife: 10 * time.Hour}, 30 * time.Minute, false},
		"usage before a job ends":   {situation{jobs: []job{running}, warnings: warned()}, rules{keepsUsage: true}, time.Hour - period, false},
		"priorities before a node comes free": {
			situation{jobs: []job{running, held}, warnings: warned()}, rules{keepsUsage: true}, time.Hour - period, false,
		},
	} {
		test.now, test.stop = now, now
		hop, due := test.nextHop(test.rules, 7*day)
		assert.Equal(t, test.hop, hop, name)
		assert.Equal(t, test.due, due, name)
	}
}

func TestAHopNeverPassesTheEnd(t *testing.T) {
	now := time.Now()
	s := situation{now: now, stop: now, changed: now, others: []time.Time{now.Add(time.Second)}}
	for left, want := range map[time.Duration]time.Duration{time.Second: time.Second, 59 * time.Second: 59 * time.Second, time.Hour: period} {
		hop, _ := s.nextHop(rules{}, left)
		assert.Equal(t, want, hop, left)
	}
}
