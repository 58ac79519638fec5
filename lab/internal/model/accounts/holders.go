package accounts

import (
	"math"
	"slices"
	"strings"
)

// A Holder is a QOS or an association, with the limits that are set on it.
type Holder struct {
	// QOS is set for a QOS, and the other three for an association. The cluster's is that of the account root.
	QOS, Account, User, Partition string
	// Above are an association's account and those above it.
	Above []string
	// UsableQOS are those that an association may use.
	UsableQOS []string
	Limits    []Limit
	// Choices are its defaults and privileges, as text.
	Choices string
	// Scales is set for a QOS that multiplies the associations' limits, or whose own are percentages.
	Scales bool
}

// A Limit is one number of a holder.
type Limit struct {
	// Name is the field's full name, such as MaxTRESPerJob.
	Name string
	// Resource is such as "cpu" or "gres/gpu", or empty for a count of jobs or a time.
	Resource string
	// Value is in minutes for a time, and in MiB for memory.
	Value int
}

// Holders lists every QOS and association.
func (db Database) Holders() []Holder {
	holders := make([]Holder, len(db.entries))
	for i, e := range db.entries {
		id := e.identity()
		h := Holder{QOS: id.qos, Account: id.account, User: id.user, Partition: id.partition}
		if e.Kind != "qos" {
			h.UsableQOS = db.usableQOS(e)
			for _, level := range db.lineage(e) {
				if level.Kind != "user" {
					h.Above = append(h.Above, level.identity().account)
				}
			}
		}
		for _, name := range append([]string{"DefaultQOS"}, userFields...) {
			h.Choices += e.get(name).value + ":"
		}
		for _, s := range e.settings {
			h.Limits = append(h.Limits, s.limits()...)
		}
		h.Scales = e.get("LimitFactor").limits() != nil || slices.Contains(e.get("Flags").words(), "relative")
		holders[i] = h
	}
	return holders
}

// State is what the database holds.
func (db Database) State() State { return db.state(nil) }

func (s setting) limits() (limits []Limit) {
	if !s.isLimit() && s.name != "UsageThreshold" || s.setsNothing() {
		return nil
	}
	amounts := []amount{{count: s.quantity()}}
	if s.form == resources {
		amounts = s.amounts()
	}
	for _, a := range amounts {
		if !math.IsNaN(a.count) {
			limits = append(limits, Limit{s.name, a.resource, int(min(a.count, math.MaxInt32))})
		}
	}
	return limits
}

// CountsPastUse reports whether jobs that have ended count against the limit.
func (l Limit) CountsPastUse() bool {
	return l.Name == "GrpTRESMins" || l.Name == "GrpWall" || strings.HasPrefix(l.Name, "Usage")
}
