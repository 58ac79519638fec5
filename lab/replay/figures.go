package replay

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/replay/internal/player"
	"github.com/slurmlab/slurmlab/lab/replay/internal/trace"
)

// A tally makes the Summary.
type tally struct {
	*Result
	// started has, for each side, whether each job started in all its runs.
	started [][]bool
}

func newResult(t *Trace, sides []side, warmUp time.Duration) *Result {
	r := &Result{Summary{Trace: t.name, Jobs: len(t.read.Jobs), Groups: []Group{}, Notes: append([]string{}, t.read.Notes...)}, t.read, sides, int64(warmUp / time.Second)}
	c, s := tally{Result: r}, &r.Summary
	for _, side := range sides {
		started := make([]bool, s.Jobs)
		for i := range started {
			started[i] = !slices.ContainsFunc(side.runs, func(run *player.Run) bool { return run.Outcomes[i].Start == trace.None })
		}
		c.started = append(c.started, started)
		s.Partial = s.Partial || side.cut || slices.ContainsFunc(side.runs, func(run *player.Run) bool { return !run.Whole })
	}
	var counted []int
	for i, j := range t.read.Jobs {
		if j.Submit >= r.warmUp {
			counted = append(counted, i)
		}
	}
	all := c.group("", "", counted)
	s.WarmUpJobs, s.Compared, s.StartedNowhere = s.Jobs-len(counted), all.Compared, len(counted)-all.Compared
	for i, side := range sides {
		s.Sides = append(s.Sides, c.side(side, all.Sides[i], counted))
		s.Sides[i].StartedOnlyHere = len(counted) - all.Sides[i].NotStarted - all.Compared
		s.StartedNowhere -= s.Sides[i].StartedOnlyHere
	}
	for _, by := range groupings {
		s.Groups = append(s.Groups, c.groups(by, counted)...)
	}
	c.addNotes()
	return r
}

func (c tally) addNotes() {
	for i, s := range c.sides {
		for _, note := range s.runs[0].Notes {
			inBoth := len(c.sides) == 2 && slices.Contains(c.sides[1-i].runs[0].Notes, note)
			if !inBoth && len(c.sides) == 2 && !c.sides[0].recorded {
				note = "in " + s.name + ", " + note
			}
			if !inBoth || i == 0 {
				c.Summary.Notes = append(c.Summary.Notes, note)
			}
		}
	}
}

func (c tally) compared(jobs []int) []int {
	return slices.DeleteFunc(slices.Clone(jobs), func(job int) bool {
		return slices.ContainsFunc(c.started, func(started []bool) bool { return !started[job] })
	})
}

func waitOf(j *trace.Job, o *player.Outcome) int64 { return max(o.Start-max(j.Eligible, j.Submit), 0) }

func (c tally) group(by, name string, jobs []int) Group {
	compared := c.compared(jobs)
	g := Group{By: by, Name: name, Compared: len(compared)}
	for i, s := range c.sides {
		f := c.figures(s.runs, compared)
		for _, job := range jobs {
			if !c.started[i][job] {
				f.NotStarted++
			}
		}
		g.Sides = append(g.Sides, f)
	}
	return g
}

func (c tally) figures(runs []*player.Run, jobs []int) (f Figures) {
	if len(jobs) == 0 {
		return f
	}
	const shortestRun = 60
	var waits, means []float64
	for _, run := range runs {
		sum := 0.0
		for _, job := range jobs {
			j, o := &c.trace.Jobs[job], &run.Outcomes[job]
			wait, length := float64(waitOf(j, o)), float64(max(j.Run, 0))
			if o.End != trace.None {
				length = float64(o.End - o.Start)
			}
			// What it takes beyond its own time, it was suspended.
			ran := min(length, float64(max(j.Run, 0)))
			waits, sum = append(waits, wait), sum+wait
			f.Slowdown += max(1, (wait+length)/max(ran, shortestRun))
		}
		means, f.MeanWait = append(means, sum/float64(len(jobs))), f.MeanWait+sum
	}
	slices.Sort(waits)
	n := len(waits)
	f.MeanWait, f.Slowdown = f.MeanWait/float64(n), f.Slowdown/float64(n)
	f.MedianWait, f.P95Wait = (waits[(n-1)/2]+waits[n/2])/2, waits[(95*n+99)/100-1]
	f.LeastMeanWait, f.MostMeanWait = slices.Min(means), slices.Max(means)
	return f
}

func (c tally) side(s side, f Figures, counted []int) Side {
	summary, compared := Side{Name: s.name, Recorded: s.recorded, Slurm: s.runs[0].Slurm, CPUs: int(s.runs[0].CPUs), Figures: f}, c.compared(counted)
	for _, run := range s.runs {
		one := RunSummary{
			MeanWait: c.figures([]*player.Run{run}, compared).MeanWait, Utilization: c.utilization(run), Fates: fatesOf(run), Reached: max(run.Reached, 0),
			Seconds: float64(run.Cost.Milliseconds) / 1000, ControllerSeconds: float64(run.Cost.ControllerMilliseconds) / 1000,
			Stops: run.Cost.Stops, DriverBytes: run.Cost.DriverKiB << 10,
		}
		summary.Runs, summary.Utilization = append(summary.Runs, one), summary.Utilization+one.Utilization/float64(len(s.runs))
	}
	return summary
}

// utilization leaves out the time after the last submission, in which the lab only empties. Every run has the same window.
func (c tally) utilization(run *player.Run) float64 {
	until := c.trace.Jobs[len(c.trace.Jobs)-1].Submit
	for _, s := range c.sides {
		for _, other := range s.runs {
			if !other.Whole {
				until = min(until, other.Reached)
			}
		}
	}
	if until <= c.warmUp && !c.Summary.Partial {
		until = lastEnd(run)
	}
	held := 0.0
	for _, span := range run.Use {
		held += float64(max(min(span.To, until)-max(span.From, c.warmUp), 0) * span.CPUs)
	}
	if held == 0 || run.CPUs == 0 {
		return 0
	}
	return held / float64((until-c.warmUp)*run.CPUs)
}

func lastEnd(run *player.Run) (last int64) {
	for _, span := range run.Use {
		last = max(last, span.To)
	}
	return last
}

func fatesOf(run *player.Run) []Fate {
	counts := map[Fate]int{}
	for _, o := range run.Outcomes {
		counts[Fate{Started: o.Start != trace.None, State: o.State, Reason: o.Reason}]++
	}
	var fates []Fate
	for fate, count := range counts {
		fate.Jobs = count
		fates = append(fates, fate)
	}
	slices.SortFunc(fates, func(a, b Fate) int {
		return cmp.Or(b.Jobs-a.Jobs, cmp.Compare(a.State, b.State), cmp.Compare(a.Reason, b.Reason))
	})
	return fates
}

var groupings = []string{"partition", "qos", "account", "user", "size"}

// sizeClass puts 1, 2 to 4, 5 to 16 and so on together.
func sizeClass(cpus int64) (least int64, name string) {
	most := int64(1) << ((bits.Len64(uint64(max(cpus, 1)-1)) + 1) / 2 * 2)
	if most == 1 {
		return 1, "1 CPU"
	}
	return most/4 + 1, fmt.Sprintf("%d-%d CPUs", most/4+1, most)
}

func (c tally) groups(by string, jobs []int) (groups []Group) {
	members, order := map[string][]int{}, map[string]int64{}
	for _, job := range jobs {
		j := &c.trace.Jobs[job]
		var name string
		switch by {
		case "partition":
			name = j.Partition
		case "qos":
			name = j.QOS
		case "account":
			name = j.Account
		case "user":
			name = j.User
		default:
			var least int64
			least, name = sizeClass(j.CPUs)
			order[name] = least
		}
		members[name] = append(members[name], job)
	}
	// Sizes ascend, and the rest have the most jobs first.
	for _, name := range slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return cmp.Or(cmp.Compare(order[a], order[b]), len(members[b])-len(members[a]), cmp.Compare(a, b))
	}) {
		groups = append(groups, c.group(by, name, members[name]))
	}
	return groups
}

// change is of the mean wait, from the first side to the last.
func (g Group) change() float64 { return g.Sides[len(g.Sides)-1].MeanWait - g.Sides[0].MeanWait }

// isNoise is true unless the two sides' runs lie further apart than either side's spread, and than the scheduler's own ticks.
func isNoise(a, b Figures) bool {
	gap := max(a.LeastMeanWait-b.MostMeanWait, b.LeastMeanWait-a.MostMeanWait)
	return gap < max(1, a.MostMeanWait-a.LeastMeanWait, b.MostMeanWait-b.LeastMeanWait)
}

// mostChanged gives the groups of one kind whose jobs together lose (sign 1) or gain (-1) the most time.
func (s Summary) mostChanged(by string, sign float64, most int) []Group {
	changed := slices.DeleteFunc(slices.Clone(s.Groups), func(g Group) bool {
		return g.By != by || sign*g.change() <= 0 || isNoise(g.Sides[0], g.Sides[len(g.Sides)-1])
	})
	slices.SortStableFunc(changed, func(a, b Group) int {
		return cmp.Compare(sign*b.change()*float64(b.Compared), sign*a.change()*float64(a.Compared))
	})
	return changed[:min(most, len(changed))]
}

// longestWaiting is for a replay with one side.
func (s Summary) longestWaiting(by string, most int) []Group {
	groups := slices.DeleteFunc(s.groupsBy(by), func(g Group) bool { return g.Compared == 0 })
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Sides[0].MeanWait, a.Sides[0].MeanWait) })
	return groups[:min(most, len(groups))]
}

// mostShutOut gives the groups of one kind in which the most further jobs fail to start. Their waits cannot show that.
func (s Summary) mostShutOut(by string, most int) []Group {
	further := func(g Group) int { return g.Sides[len(g.Sides)-1].NotStarted - g.Sides[0].NotStarted }
	groups := slices.DeleteFunc(s.groupsBy(by), func(g Group) bool { return further(g) <= 0 || s.Partial })
	slices.SortStableFunc(groups, func(a, b Group) int { return further(b) - further(a) })
	return groups[:min(most, len(groups))]
}
