package requests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// A Policy is what one lab says about who may ask for how much.
type Policy struct {
	Users []string
	// Groups are the Unix groups that list each user.
	Groups     map[string][]string
	Partitions []Partition
	Holders    []accounts.Holder
}

// A Partition has its limits, and the sizes of its nodes, under the names that a QOS has for them.
type Partition struct {
	Name, QOS string
	Limits    []accounts.Limit
}

// A Place is where a job goes. Its parts may be empty.
type Place struct{ Partition, Account, QOS string }

// A Trial is a request for the smallest job, and what became of it.
type Trial struct {
	Request
	Named Place
	// Started are the places in which it started, in either lab.
	Started []Place
}

// shortest is for a policy that refuses a job with no time limit.
const shortest = "--time=1"

// Trials asks for the smallest job as each user, and in each partition, account and QOS as one user of each kind.
func Trials(policies ...Policy) []Trial {
	var users, partitions, everyQOS []string
	kind, associations := map[string]string{}, map[string][]accounts.Holder{}
	for i, p := range policies {
		users = append(users, p.Users...)
		for _, user := range p.Users {
			kind[user] += fmt.Sprintln(i, p.Groups[user])
		}
		for _, partition := range p.Partitions {
			partitions = append(partitions, partition.Name)
		}
		for _, h := range p.Holders {
			if h.QOS != "" {
				everyQOS = append(everyQOS, h.QOS)
			} else if h.User != "" {
				kind[h.User] += fmt.Sprintln(i, h.Account, h.Partition, h.UsableQOS, h.Limits)
				associations[h.User] = append(associations[h.User], h)
			}
		}
	}
	users, partitions, everyQOS = distinct(users), distinct(partitions), distinct(everyQOS)

	var trials []Trial
	asked := map[string]bool{}
	ask := func(user string, place Place, more ...string) {
		r := Request{User: user, Options: append(place.options(), more...)}
		if !asked[r.String()] {
			asked[r.String()], trials = true, append(trials, Trial{Request: r, Named: place})
		}
	}
	seenKind, seenQOS := map[string]bool{}, map[string]bool{}
	askQOS := func(user, account, qos string) {
		ask(user, Place{Account: account, QOS: qos}, shortest)
		if !seenQOS[qos] { // A partition may be the only one that allows it.
			for _, partition := range partitions {
				ask(user, Place{partition, account, qos}, shortest)
			}
		}
		seenQOS[qos] = true
	}
	for _, user := range users {
		ask(user, Place{}, shortest)
		// Accounting stores names in lower case.
		own := associations[strings.ToLower(user)]
		if seenKind[kind[user]] {
			continue
		}
		seenKind[kind[user]] = true
		ask(user, Place{})
		for _, partition := range partitions {
			ask(user, Place{Partition: partition})
			if len(own) == 0 {
				ask(user, Place{Partition: partition}, shortest)
			}
		}
		for _, h := range own {
			for _, partition := range partitions {
				ask(user, Place{Partition: partition, Account: h.Account}, shortest)
			}
			for _, qos := range h.UsableQOS {
				if len(everyQOS) > 1 {
					askQOS(user, h.Account, qos)
				}
			}
		}
	}
	// Where the associations' lists are not enforced, anyone may use the rest.
	for _, qos := range everyQOS {
		if !seenQOS[qos] && len(everyQOS) > 1 {
			askQOS(users[0], "", qos)
		}
	}
	return trials
}

func (p Place) options() (options []string) {
	for _, option := range []string{"--partition=" + p.Partition, "--account=" + p.Account, "--qos=" + p.QOS} {
		if !strings.HasSuffix(option, "=") {
			options = append(options, option)
		}
	}
	return options
}

// distinct keeps the first of each, in order.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}
