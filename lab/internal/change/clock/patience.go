package clock

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// These are in real time.
const (
	// workLimit is for a job to reach its next sleep or its end. Then the clock goes on without it, and the same for any other program.
	workLimit = 10 * time.Second
	// lastWorkLimit takes its place for a job that would reach its time limit. Then the advance fails.
	lastWorkLimit = time.Minute
	// standstillLimit is for the lab to come to rest, whatever keeps it busy.
	standstillLimit = 5 * time.Minute
)

// patience decides how long the clock waits for what is not at rest.
type patience struct {
	stretch func(time.Duration) time.Duration
	// restless is since when each job has been at work.
	restless   map[string]time.Time
	passedOver []string
	// ahead is where the clock has stood since moved.
	ahead time.Duration
	moved time.Time
}

func newPatience(stretch func(time.Duration) time.Duration) *patience {
	return &patience{stretch: stretch, restless: map[string]time.Time{}, ahead: -1}
}

// judge takes each stop in turn, and the lab time at which the advance will end. It returns the jobs not to wait for.
func (p *patience) judge(now time.Time, stop volume.Arrival, jobs []job, end time.Time) ([]string, error) {
	if stop.Ahead != p.ahead {
		p.ahead, p.moved = stop.Ahead, now
	}
	switch stood := now.Sub(p.moved); {
	case stop.Absent != "" && stood > p.stretch(workLimit):
		return nil, fmt.Errorf("%s does not follow the clock: restart it", stop.Absent)
	case stood > p.stretch(standstillLimit):
		busy := slices.Concat(append(slices.Collect(maps.Values(stop.Restless)), stop.Daemons)...)
		return nil, fmt.Errorf("the lab has not come to rest in %s: at work were %s", p.stretch(standstillLimit), names(busy))
	}

	isReached := func(limit time.Time) bool { return !limit.IsZero() && !limit.After(end) }
	isDoomed := func(j job) bool { return j.state == slurm.Running && (isReached(j.end) || isReached(j.stepEnd)) }
	byID := map[string]job{}
	var ending []string
	for _, j := range jobs {
		if byID[j.id] = j; j.hasClient && isDoomed(j) {
			byID[volume.NoJob] = j
		}
		if j.state == slurm.Completing && slices.Contains(p.passedOver, j.id) {
			ending = append(ending, j.id) // Its next state tells how.
		}
		// Limits on use, and the end of a reservation, come with no notice.
		if j.state == slurm.Timeout && slices.Contains(p.passedOver, j.id) {
			return nil, fmt.Errorf("job %s (%s) ran out of time while it was still at work. %s", j.id, j.name, remedy)
		}
	}
	maps.DeleteFunc(p.restless, func(id string, _ time.Time) bool { return stop.Restless[id] == nil })
	// A job that has been passed over stays so. For any other, a hop shows that it was at rest in between.
	maps.DeleteFunc(p.restless, func(id string, since time.Time) bool {
		return since.Before(p.moved) && !slices.Contains(p.passedOver, id)
	})
	p.passedOver = ending
	for _, id := range slices.Sorted(maps.Keys(stop.Restless)) {
		if p.restless[id].IsZero() {
			p.restless[id] = now
		}
		j, waited := byID[id], now.Sub(p.restless[id])
		if isDoomed(j) && waited > p.stretch(lastWorkLimit) {
			limit := "its time limit"
			if !isReached(j.end) {
				limit = "the time limit of a step"
			}
			return nil, fmt.Errorf("job %s (%s) would reach %s, and after %s it is still at work, in %s. %s",
				j.id, j.name, limit, p.stretch(lastWorkLimit), names(stop.Restless[id]), remedy)
		}
		if !isDoomed(j) && waited > p.stretch(workLimit) {
			p.passedOver = append(p.passedOver, id)
		}
	}
	return p.passedOver, nil
}

const remedy = "A jump does not speed up work: wait for the job first, or have it sleep"

func names(processes []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(processes))), ", ")
}
