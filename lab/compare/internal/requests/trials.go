package requests

import "strings"

// A Place is where a job goes. Its parts may be empty.
type Place struct{ Partition, Account, QOS string }

// A Trial is a request for the smallest job, and what became of it.
type Trial struct {
	Request
	Named Place
	// Started are the places in which it started, in either lab.
	Started []Place
}

// Shortest is for a policy that refuses a job with no time limit.
const Shortest = "--time=1"

// ByEachUser asks for the smallest job as every user.
func (s *Site) ByEachUser() []Trial {
	trials := make([]Trial, len(s.users))
	for i, user := range s.users {
		trials[i].Request = Request{User: user, Options: []string{Shortest}}
	}
	return trials
}

// InEachPlace asks for it in each partition, account, QOS and reservation, as one user of each kind.
func (s *Site) InEachPlace() []Trial {
	var trials []Trial
	asked := map[string]bool{}
	ask := func(user string, place Place, more ...string) {
		r := Request{User: user, Options: append(place.options(), more...)}
		if !asked[r.String()] {
			asked[r.String()], trials = true, append(trials, Trial{Request: r, Named: place})
		}
	}
	seenQOS := map[string]bool{}
	askQOS := func(user, account, qos string) {
		ask(user, Place{Account: account, QOS: qos}, Shortest)
		if !seenQOS[qos] { // A partition may be the only one that allows it.
			for _, partition := range s.partitions {
				ask(user, Place{partition, account, qos}, Shortest)
			}
		}
		seenQOS[qos] = true
	}
	for _, user := range s.kinds {
		own := s.associations[user]
		ask(user, Place{})
		for _, partition := range s.partitions {
			ask(user, Place{Partition: partition})
			if len(own) == 0 {
				ask(user, Place{Partition: partition}, Shortest)
			}
		}
		for _, h := range own {
			for _, partition := range s.partitions {
				ask(user, Place{Partition: partition, Account: h.Account}, Shortest)
			}
			for _, qos := range h.UsableQOS {
				if len(s.everyQOS) > 1 {
					askQOS(user, h.Account, qos)
				}
			}
		}
		for _, name := range s.reservations {
			ask(user, Place{}, "--reservation="+name, Shortest)
		}
	}
	// Where the associations' lists are not enforced, anyone may use the rest.
	for _, qos := range s.everyQOS {
		if !seenQOS[qos] && len(s.everyQOS) > 1 {
			askQOS(s.users[0], "", qos)
		}
	}
	return trials
}

// Spread returns at most that many, from all parts of a list.
func Spread[T any](all []T, most int) []T {
	if len(all) <= most {
		return all
	}
	some := make([]T, most)
	for i := range some {
		some[i] = all[i*len(all)/most]
	}
	return some
}

func (p Place) options() (options []string) {
	for _, option := range []string{"--partition=" + p.Partition, "--account=" + p.Account, "--qos=" + p.QOS} {
		if !strings.HasSuffix(option, "=") {
			options = append(options, option)
		}
	}
	return options
}
