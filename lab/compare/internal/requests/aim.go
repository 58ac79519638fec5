package requests

import (
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// A Spot is a user in a place.
type Spot struct {
	User string
	Place
	// options name the parts of the place in which there is a choice.
	options []string
}

// Ask is the request for a job there, with further options.
func (s Spot) Ask(more ...string) Request {
	return Request{User: s.User, Options: slices.Concat(s.options, more)}
}

// A Leave says how many parts of a place a request leaves to the defaults.
type Leave int

// Each also leaves those before it.
const (
	Nothing Leave = iota
	TheQOS
	TheAccount
	ThePartition
)

// Spots returns the places within a scope in which each kind of user can ask for a job, but no more than most.
// It reports whether they stand for all.
func (s *Site) Spots(scope accounts.Name, leave Leave, most int) (spots []Spot, all bool) {
	seats, all := s.seats(scope)
	all = all && len(seats) <= most
	var bySeat [][]Spot
	for _, seat := range Spread(seats, most) {
		choices := seat.UsableQOS
		if s.anyQOS {
			choices = slices.Concat(choices, s.everyQOS)
		}
		choices = append(slices.Clip(choices), "") // The default may be none of those.
		var here []Spot
		for _, qos := range choices {
			for _, partition := range s.partitions {
				if place := (Place{partition, seat.Account, qos}); s.within(scope, seat.User, place) {
					here = append(here, Spot{seat.User, place, s.named(seat.User, place, leave).options()})
				}
			}
		}
		bySeat = append(bySeat, here)
	}
	// In turns, so that a cut leaves something of each user.
	for turn := 0; len(bySeat) > 0; turn++ {
		bySeat = slices.DeleteFunc(bySeat, func(here []Spot) bool { return len(here) == turn })
		for _, here := range bySeat {
			spots = append(spots, here[turn])
		}
	}
	spots = distinct(spots, func(spot Spot) string { return spot.Ask().String() })
	return spots[:min(most, len(spots))], all && len(spots) <= most
}

// seats are the associations in a scope, of one user of each kind. It reports whether all users in it have a login.
func (s *Site) seats(scope accounts.Name) (seats []accounts.Holder, all bool) {
	users := s.kinds
	if scope.User != "" {
		users = []string{scope.User}
	}
	for _, user := range users {
		own := s.associations[user]
		if own == nil {
			own = []accounts.Holder{{User: user}}
		}
		for _, h := range distinct(slices.Clone(own), func(h accounts.Holder) string { return fmt.Sprint(h.Account, h.UsableQOS) }) {
			if s.holds(scope, user, h.Account) {
				seats = append(seats, h)
			}
		}
	}
	for _, h := range s.unreached {
		if s.holds(scope, h.User, h.Account) {
			return slices.DeleteFunc(seats, func(seat accounts.Holder) bool { return seat.User == h.User }), false
		}
	}
	return seats, true
}

func (s *Site) named(user string, place Place, leave Leave) Place {
	if leave >= TheQOS || len(s.everyQOS) < 2 {
		place.QOS = ""
	}
	if leave >= TheAccount || !slices.ContainsFunc(s.associations[user], func(h accounts.Holder) bool { return h.Account != place.Account }) {
		place.Account = ""
	}
	if leave >= ThePartition || len(s.partitions) < 2 {
		place.Partition = ""
	}
	return place
}

// ChangedLimits are the numbers that one holder has under a name, in just one of the labs. An empty resource stands for any.
func (s *Site) ChangedLimits(of accounts.Name, name, resource string) (changed []accounts.Limit) {
	var has [2][]accounts.Limit
	for side, bounds := range s.bounds {
		for _, b := range bounds {
			if b.of == of && b.Name == name && (resource == "" || b.Resource == resource) {
				has[side] = append(has[side], b.Limit)
			}
		}
	}
	for side, limits := range has {
		for _, limit := range limits {
			if !slices.Contains(has[1-side], limit) {
				changed = append(changed, limit)
			}
		}
	}
	return changed
}

// AtTheEdge asks for as much as a limit allows, and for one more. It reports whether a request can ask for the latter.
func (s Spot) AtTheEdge(limit accounts.Limit) (edges []Request, can bool) {
	for _, amount := range []int{limit.Value, beyond(limit)} {
		options := optionsFor(limit, amount)
		if can = options != nil; can {
			edges = append(edges, s.Ask(options...))
		}
	}
	if optionFor(limit) == "--time=#" {
		edges = append(edges, s.Ask()) // A limit is also the time of a job that names none.
	}
	return edges, can
}

// Below asks for one more than each lower limit of the same sort allows there. Where a limit takes the place of one of those, the difference begins at that one.
func (s *Site) Below(spot Spot, limit accounts.Limit) (edges []Request) {
	for _, bounds := range s.bounds {
		for _, b := range bounds {
			if b.Value < limit.Value && b.Name == limit.Name && b.Resource == limit.Resource && b.of != (accounts.Name{}) && b.applies(spot.User, spot.Place) {
				if options := optionsFor(limit, b.Value+1); options != nil {
					edges = append(edges, spot.Ask(options...))
				}
			}
		}
	}
	return edges
}
