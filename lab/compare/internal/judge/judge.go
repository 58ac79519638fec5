// Package judge accounts for each change between two labs: a request shows it, it was tried and makes no difference,
// or it was not tried. The last holds unless there is proof of another. The package is pure, but for the asking that it is given.
package judge

import (
	"regexp"
	"slices"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
)

// The verdicts.
const (
	Shown        = "shown"
	NoDifference = "no difference"
	NotTried     = "not tried"
)

// The reasons for NotTried.
const (
	unaimed      = "No request is aimed at this. Rows may show a part of its effect."
	ofAFile      = "Requests meet only a part of what a file or script can do."
	ofTheSite    = "The import left this out, so neither lab has it."
	ofWaits      = "Requests cannot show how priority, fair-share, preemption or scheduling change the time that jobs wait: each is alone on an idle cluster. `slurmlab replay` shows that, with your past jobs."
	unreached    = "No request got as far as this: the hardware or another rule stopped it first, or no user with a login is under it."
	tooMany      = "It made no difference where it was tried, but that was not for every user and place that it applies to."
	notByOneJob  = "It made no difference to single requests, but may to others, or to several jobs together."
	behindPlugin = "It made no difference where it was tried, but a job_submit or cli_filter plugin may read it, or treat other requests differently."
	behindOthers = "Its requests differ between the labs, but perhaps for another change."
)

// A Row is one request in both labs.
type Row struct {
	requests.Request
	outcome.Pair
	// Alike are further users for whom a generated request stands.
	Alike []string
}

// An Ask puts requests to both labs, and returns a row for each.
type Ask func([]requests.Request) ([]Row, error)

// A Finding is what became of a change.
type Finding struct {
	changes.Change
	Verdict string
	// Why is set for NotTried, and By for Shown.
	Why string
	By  *Row
}

// mostSpots are shared among the changes, of which no more than that many are tried.
const mostSpots = 2000

// Changes tries those that requests can be aimed at.
func Changes(all []changes.Change, site *requests.Site, ask Ask) ([]Finding, error) {
	findings := make([]Finding, len(all))
	var trials []*trial
	for i, c := range all {
		findings[i] = Finding{Change: c, Verdict: NotTried, Why: whyUnaimed(c)}
		if a, found := aimAt(c); found {
			findings[i].Why, trials = tooMany, append(trials, &trial{aim: a, Finding: &findings[i]})
		}
	}
	trials = requests.Spread(trials, mostSpots)
	for _, t := range trials {
		t.prepare(site, min(mostSpots/4, mostSpots/len(trials)))
	}
	// The smallest jobs come first, since there is no edge to try where a user may not go.
	rows := map[string]Row{}
	for _, round := range []func(*trial) []requests.Request{(*trial).smallest, func(t *trial) []requests.Request { return t.edges(site, rows) }} {
		var wanted []requests.Request
		for _, t := range trials {
			wanted = append(wanted, round(t)...)
		}
		answered, err := ask(wanted)
		if err != nil {
			return nil, err
		}
		for _, row := range answered {
			rows[row.String()] = row
		}
	}
	for _, t := range trials {
		t.judge(site, rows)
	}
	return findings, nil
}

var ordersJobs = regexp.MustCompile(`(?i)prio|preempt|fairshare|usagefactor|gracetime|^sched`)

func whyUnaimed(c changes.Change) string {
	switch {
	case c.Kind == changes.LeftOut:
		return ofTheSite
	case ordersJobs.MatchString(c.Field):
		return ofWaits
	case c.Kind == changes.File:
		return ofAFile
	}
	return unaimed
}

// ByElimination puts a row that differs down to the only change that can have caused it, if there is just one.
func ByElimination(findings []Finding, rows []Row) {
	mayCause := func(f Finding) bool { return f.Verdict != NoDifference && f.Kind != changes.LeftOut }
	first, row := slices.IndexFunc(findings, mayCause), slices.IndexFunc(rows, Row.Differs)
	if first < 0 || row < 0 || slices.ContainsFunc(findings[first+1:], mayCause) {
		return
	}
	if f := &findings[first]; f.Verdict == NotTried && f.Why != ofWaits {
		f.Verdict, f.Why, f.By = Shown, "", &rows[row]
	}
}
