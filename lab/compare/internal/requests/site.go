package requests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// A Policy is what one lab says about who may ask for how much.
type Policy struct {
	// Users have a login.
	Users []string
	// Groups are each user's Unix groups.
	Groups map[string][]string
	// Partitions has the default one first.
	Partitions   []PartitionPolicy
	Holders      []accounts.Holder
	Reservations []string
	// AnyQOS is set if the associations' lists of QOS are not enforced.
	AnyQOS bool
	// Filters is set if a plugin may change or refuse a request.
	Filters bool
}

// A PartitionPolicy has a partition's limits, and the sizes of its nodes, under the names that a QOS has for them.
type PartitionPolicy struct {
	Name, QOS     string
	Limits, Sizes []accounts.Limit
}

// PartitionLimits gives those names, by the partition's key in lower case.
var PartitionLimits = map[string]accounts.Limit{
	"maxtime":        {Name: "MaxWallDurationPerJob"},
	"maxnodes":       {Name: "MaxTRESPerJob", Resource: "node"},
	"minnodes":       {Name: "MinTRESPerJob", Resource: "node"},
	"maxcpuspernode": {Name: "MaxTRESPerNode", Resource: "cpu"},
	"maxmempernode":  {Name: "MaxTRESPerNode", Resource: "mem"},
	"maxmempercpu":   {Name: "MaxMemPerCPU", Resource: "mem"},
}

// A Site is the policies of both labs together.
type Site struct {
	users, partitions, everyQOS, reservations []string
	// kinds has one of each set of users whose groups and associations are the same, and alike has the others of that set.
	kinds        []string
	alike        map[string][]string
	associations map[string][]accounts.Holder
	// unreached are the associations of users who have no login.
	unreached []accounts.Holder
	// above has an account's own name too.
	above, qosOf map[string][]string
	bounds       [2][]bound

	anyQOS, filters, scales bool
}

// NewSite takes each of the users named apart to be like no other.
func NewSite(before, after Policy, apart []string) *Site {
	s := &Site{alike: map[string][]string{}, associations: map[string][]accounts.Holder{}, above: map[string][]string{}, qosOf: map[string][]string{}}
	kind := map[string]string{}
	for _, user := range apart {
		kind[user] = user
	}
	for i, p := range []Policy{before, after} {
		s.users, s.reservations, s.anyQOS = append(s.users, p.Users...), append(s.reservations, p.Reservations...), s.anyQOS || p.AnyQOS
		s.filters = s.filters || p.Filters
		for _, user := range p.Users {
			kind[user] += fmt.Sprintln(i, p.Groups[user])
		}
		for _, partition := range p.Partitions {
			s.partitions, s.qosOf[partition.Name] = append(s.partitions, partition.Name), append(s.qosOf[partition.Name], partition.QOS)
		}
		for _, h := range p.Holders {
			switch {
			case h.QOS != "":
				s.everyQOS, s.scales = append(s.everyQOS, h.QOS), s.scales || h.Scales
			case h.User != "":
				kind[h.User] += fmt.Sprintln(i, h.Account, h.Partition, h.UsableQOS, h.Limits, h.Choices)
				s.associations[h.User] = append(s.associations[h.User], h)
			default:
				s.above[h.Account] = append(s.above[h.Account], h.Above...)
			}
		}
		s.bounds[i] = s.boundsOf(p)
	}
	for _, names := range []*[]string{&s.users, &s.partitions, &s.everyQOS, &s.reservations} {
		*names = distinct(*names, func(name string) string { return name })
	}
	first, hasLogin := map[string]string{}, map[string]bool{"root": true}
	for _, user := range s.users {
		hasLogin[user] = true
		if other, seen := first[kind[user]]; seen {
			s.alike[other] = append(s.alike[other], user)
		} else {
			first[kind[user]], s.kinds = user, append(s.kinds, user)
		}
	}
	for user, own := range s.associations {
		if !hasLogin[user] {
			s.unreached = append(s.unreached, own...)
		}
	}
	return s
}

// Alike are the users for whom that one stands.
func (s *Site) Alike(user string) []string { return s.alike[user] }

// Filters reports whether a request may reach Slurm's own rules as another, so that none stands for its like.
func (s *Site) Filters() bool { return s.filters }

// Scales reports whether some limits on resources lie elsewhere than they say.
func (s *Site) Scales() bool { return s.scales }

// within reports whether a job is under a QOS, an association or a partition, in either lab.
func (s *Site) within(scope accounts.Name, user string, place Place) bool {
	return s.holds(scope, user, place.Account) &&
		(scope.Partition == "" || strings.EqualFold(place.Partition, scope.Partition)) &&
		(scope.QOS == "" || place.QOS == scope.QOS || slices.Contains(s.qosOf[place.Partition], scope.QOS))
}

// holds is the part of within that needs no partition or QOS.
func (s *Site) holds(scope accounts.Name, user, account string) bool {
	if scope.User != "" {
		return user == scope.User && (scope.Account == "" || account == scope.Account)
	}
	return scope.Account == "" || slices.Contains(s.above[account], scope.Account)
}

// distinct keeps the first of each key, in order.
func distinct[T any](all []T, key func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(item T) bool {
		name := key(item)
		defer func() { seen[name] = true }()
		return seen[name]
	})
}
