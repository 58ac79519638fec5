package poll

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Interval is the least time between the starts of two queries. With a query's own time,
// it keeps a wait within 100 ms of its condition.
const Interval = 45 * time.Millisecond

const longestRest = 500 * time.Millisecond

// loops counts the polling loops of this process.
var loops atomic.Int64

// begin counts a polling loop until end is called.
func begin() (end func()) {
	loops.Add(1)
	return func() { loops.Add(-1) }
}

// rest is the pause after a query that took so long. It grows with the query and with the number of loops,
// so that together they use about half a CPU: at full pace, eight waiting labs would starve the jobs that they wait for.
func rest(took time.Duration) time.Duration {
	return max(Interval-took, min(2*time.Duration(loops.Load())*took, longestRest))
}

type sharedKey struct{}

// Until calls done until it returns true, and reports whether that happened before ctx ended.
func Until(ctx context.Context, done func(context.Context) bool) bool {
	// A loop that asks a Shared is paced, and counted, by that.
	usedShared := new(atomic.Bool)
	ctx = context.WithValue(ctx, sharedKey{}, usedShared)
	for {
		began := time.Now()
		if done(ctx) {
			return true
		}
		pause, end := Interval-time.Since(began), func() {}
		if !usedShared.Swap(false) {
			end = begin()
			pause = rest(time.Since(began))
		}
		Pause(ctx, pause)
		if end(); ctx.Err() != nil {
			return false
		}
	}
}

// Pause returns after a time, or when ctx ends.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// Every calls do after each pause of that length, until ctx ends.
func Every(ctx context.Context, length time.Duration, do func()) {
	for Pause(ctx, length); ctx.Err() == nil; Pause(ctx, length) {
		do()
	}
}

// Meanwhile is Every in the background. stop ends the context that do is given, and waits for do to return.
func Meanwhile(ctx context.Context, length time.Duration, do func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() { Every(ctx, length, func() { do(ctx) }) })
	return func() {
		cancel()
		loop.Wait()
	}
}
