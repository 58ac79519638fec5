// Package search decides which faults to try, in which order, and how to shrink those that break a tool. It does no I/O.
package search

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// A Case is the faults of one run.
type Case []faults.Fault

// key is the same for the same faults in any order.
func (c Case) key() string {
	return strings.Join(slices.Sorted(strings.SplitSeq(faults.Join(c, "\n"), "\n")), "\n")
}

// A point is a moment of the clean run. rank is how many earlier points were of its sort.
type point struct {
	faults.Moment
	rank int
}

var leadingWord = regexp.MustCompile(`^[-A-Za-z]*`)

// shape is what the calls from one place in a tool have in common, whichever job they are about.
func shape(argv []string) string {
	if argv[0] == "sbatch" {
		return argv[0]
	}
	var words []string
	for _, arg := range argv {
		words = append(words, leadingWord.FindString(arg))
	}
	return strings.Join(words, " ")
}

// points are the distinct moments: each submission, the first call of each shape after it, and each job's start and end.
//
// A call is counted from the last submission, since the number of polls before that differs from run to run.
func points(clean trace.Trace) (all []point) {
	var after faults.Call
	total, since := map[string]int{}, map[string]int{}
	ranks, seen := map[string]int{}, map[string]bool{}
	for _, call := range clean.Calls {
		if !trace.Counts(call.Argv) {
			continue
		}
		command, sort := call.Argv[0], shape(call.Argv)
		total[command]++
		since[command]++
		m := faults.Moment{Call: faults.Call{Command: command, N: total[command]}}
		if m.Submits() {
			after, since, seen = m.Call, map[string]int{}, map[string]bool{}
		} else if since[command] < total[command] {
			m.N, m.After = since[command], after
		}
		if !seen[sort] {
			all = append(all, point{m, ranks[sort]})
			seen[sort] = true
			ranks[sort]++
		}
	}
	for i, job := range clean.Jobs {
		events := []faults.Event{faults.Start, faults.End}
		switch {
		case !job.Started():
			continue
		case job.Script == "" || job.Unended || !job.Ended():
			events = events[:1]
		}
		for _, event := range events {
			all = append(all, point{faults.Moment{Job: i + 1, Event: event}, ranks[string(event)]})
			ranks[string(event)]++
		}
	}
	return all
}

// longer are for tools that bear a short outage, but give up too soon. A slower reply would be a lost one.
var longer = map[faults.Kind]time.Duration{
	faults.LostRequest: 30 * time.Second, faults.AccountingDown: 30 * time.Second, faults.SlowReply: 8 * time.Second, faults.LongWait: time.Minute,
	faults.AccountingLags: 30 * time.Second,
}

// Singles returns each kind of fault at each distinct point of a clean run.
//
// Every kind and every sort of point has its turn before any has another, so that a search which is cut short is still broad.
// The long outages come once every sort has had a short one.
func Singles(clean trace.Trace, kinds []faults.Kind) []faults.Fault {
	type entry struct {
		faults.Fault
		// round is twice the point's rank, and turn the number of earlier entries of that kind and round.
		round, turn int
	}
	var entries []entry
	all := points(clean)
	asksAccounting := slices.ContainsFunc(all, point.AsksAccounting)
	for _, kind := range kinds {
		if kind == faults.AccountingLags && !asksAccounting {
			continue
		}
		turns := map[int]int{}
		add := func(f faults.Fault, round int) {
			entries = append(entries, entry{f, round, turns[round]})
			turns[round]++
		}
		for _, p := range all {
			if !kind.Fits(p.Moment) {
				continue
			}
			add(faults.Fault{Kind: kind, At: p.Moment}, 2*p.rank)
			if p.rank == 0 && longer[kind] > 0 {
				add(faults.Fault{Kind: kind, At: p.Moment, For: longer[kind]}, 1)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.round, b.round), cmp.Compare(a.turn, b.turn)) })
	singles := make([]faults.Fault, len(entries))
	for i, e := range entries {
		singles[i] = e.Fault
	}
	return singles
}

// Combinations returns up to count different cases of two or three faults, which a seed fixes.
// They are made of singles, and of the same fault again at the next call, which is where a tool retries.
func Combinations(singles []faults.Fault, seed uint64, count int) (cases []Case) {
	short := slices.DeleteFunc(slices.Clone(singles), func(f faults.Fault) bool { return f.For > 0 })
	random := rand.New(rand.NewPCG(seed, 0))
	seen := map[string]bool{}
	const patience = 1000 // draws with nothing new, after which there is none
	for idle := 0; len(short) > 0 && len(cases) < count && idle < patience; idle++ {
		c := Case{short[random.IntN(len(short))]}
		for range 1 + random.IntN(2) {
			next := short[random.IntN(len(short))]
			if last := c[len(c)-1]; last.Kind.FailsItsCall() && random.IntN(3) == 0 {
				next = last
				next.At.N++
			}
			if !slices.ContainsFunc(c, next.Clashes) {
				c = append(c, next)
			}
		}
		if len(c) > 1 && !seen[c.key()] {
			cases, seen[c.key()], idle = append(cases, c), true, 0
		}
	}
	return cases
}

// Shrink returns the fewest of a failing case's faults that still fail. It asks about no case that is among those passed.
func Shrink(failing Case, passed []Case, fails func(Case) (bool, error)) (Case, error) {
	var parts []Case
	for chosen := 1; chosen < 1<<len(failing)-1; chosen++ {
		var part Case
		for i, f := range failing {
			if chosen&(1<<i) != 0 {
				part = append(part, f)
			}
		}
		if !slices.ContainsFunc(passed, func(c Case) bool { return c.key() == part.key() }) {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b Case) int { return cmp.Compare(len(a), len(b)) })
	for _, part := range parts {
		if failed, err := fails(part); failed || err != nil {
			return part, err
		}
	}
	return failing, nil
}
