package judge

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// A trial is the requests that are aimed at one change.
type trial struct {
	aim
	*Finding
	spots []requests.Spot
	// everywhere is set if the spots stand for all that the change applies to.
	everywhere bool
	limits     []accounts.Limit
}

func (t *trial) prepare(site *requests.Site, most int) {
	scope := accounts.Name{QOS: t.QOS, Account: t.Account, User: t.User, Partition: t.Partition}
	if t.limit.Name != "" {
		t.limits = site.ChangedLimits(scope, t.limit.Name, t.limit.Resource)
	}
	t.spots, t.everywhere = site.Spots(scope, t.leave, most)
}

func (t *trial) smallestAt(spot requests.Spot) requests.Request {
	if t.noTime {
		return spot.Ask()
	}
	return spot.Ask(requests.Shortest)
}

func (t *trial) smallest() (all []requests.Request) {
	for _, spot := range t.spots {
		all = append(all, t.smallestAt(spot))
	}
	return all
}

// open are the spots that are not closed in both labs, each with its smallest job.
func (t *trial) open(rows map[string]Row) iter.Seq2[requests.Spot, Row] {
	return func(yield func(requests.Spot, Row) bool) {
		for _, spot := range t.spots {
			small := rows[t.smallestAt(spot).String()]
			if (!isClosed(small.Pair[0]) || !isClosed(small.Pair[1])) && !yield(spot, small) {
				return
			}
		}
	}
}

func (t *trial) edges(site *requests.Site, rows map[string]Row) (all []requests.Request) {
	for spot := range t.open(rows) {
		for _, limit := range t.limits {
			own, _ := spot.AtTheEdge(limit)
			if all = append(all, own...); t.complete {
				all = append(all, site.Below(spot, limit)...)
			}
		}
	}
	return all
}

var (
	ofLimits = []view{fate, timeLimit, resources}
	ofJobs   = []view{fate, timeLimit, resources, qos, account, partition}
)

func (t *trial) judge(site *requests.Site, rows map[string]Row) {
	doubt, reached := "", false
	for spot, small := range t.open(rows) {
		if by := t.shownAt(spot, small, rows); by != nil {
			t.Verdict, t.Why, t.By = Shown, "", by
			return
		}
		doubt, reached = cmp.Or(doubt, t.doubtAt(site, spot, small, rows)), true
	}
	switch {
	case doubt != "":
		t.Why = doubt
	case !reached:
		t.Why = unreached
	case !t.complete || t.limit.Name == "MaxTRESPerJob" && site.Scales():
		t.Why = notByOneJob
	case site.Filters():
		t.Why = behindPlugin
	case t.everywhere:
		t.Verdict, t.Why = NoDifference, ""
	}
}

// shownAt returns a row that differs for this change, and not just for another that touches the same place.
func (t *trial) shownAt(spot requests.Spot, small Row, rows map[string]Row) *Row {
	if t.shows != nil && t.shows.differs(small) {
		return &small
	}
	for _, limit := range t.limits {
		if stopsSmallest := limit.Value == 0 || strings.HasPrefix(limit.Name, "Min"); stopsSmallest && view(fate).differs(small) {
			return &small
		}
		own, _ := spot.AtTheEdge(limit)
		for _, r := range own {
			if row := rows[r.String()]; slices.ContainsFunc(ofLimits, func(v view) bool { return v.differs(row) && !v.differs(small) }) {
				return &row
			}
		}
	}
	return nil
}

// doubtAt says why the rows of a spot do not prove that the change makes no difference there.
func (t *trial) doubtAt(site *requests.Site, spot requests.Spot, small Row, rows map[string]Row) string {
	differs := func(row Row) bool { return slices.ContainsFunc(ofJobs, func(v view) bool { return v.differs(row) }) }
	switch {
	case differs(small):
		return behindOthers
	case small.Pair[0].State != outcome.Starts || t.shows == nil && t.limits == nil:
		return unreached
	}
	for _, limit := range t.limits {
		edges, can := spot.AtTheEdge(limit)
		if !can {
			return unaimed
		}
		if t.complete {
			edges = append(edges, site.Below(spot, limit)...)
		}
		for _, r := range edges {
			row := rows[r.String()]
			namesNoTime := r.String() == spot.Ask().String()
			switch o := row.Pair[0]; {
			case differs(row):
				return behindOthers
			case !namesNoTime && (o.State != outcome.Starts || o.Reason != "") && !stoppedByItsLike(o, limit):
				return unreached
			}
		}
	}
	return ""
}
