package requests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// Slurm's default MaxArraySize has room for no more tasks.
const largestArray = 1000

// Edges makes one of the trials that a limit applies to ask for as much as it allows, and for one more.
func (s *Site) Edges(trials []Trial) []Request {
	var edges []Request
	for _, b := range slices.Concat(s.bounds[0], s.bounds[1]) {
		at := slices.IndexFunc(trials, func(t Trial) bool {
			return slices.ContainsFunc(t.Started, func(place Place) bool { return b.applies(t.User, place) })
		})
		if at < 0 {
			at = slices.IndexFunc(trials, func(t Trial) bool { return b.applies(t.User, t.Named) })
		}
		for _, amount := range []int{b.Value, beyond(b.Limit)} {
			if options := optionsFor(b.Limit, amount); options != nil && at >= 0 {
				edges = append(edges, Request{User: trials[at].User, Options: append(trials[at].Named.options(), options...)})
			}
		}
	}
	return distinct(edges, Request.String)
}

// A bound is a limit, with the jobs that it applies to.
type bound struct {
	accounts.Limit
	// of has only Partition for a partition. It is zero for the size of the hardware.
	of      accounts.Name
	applies func(user string, place Place) bool
}

func (s *Site) boundsOf(p Policy) (bounds []bound) {
	add := func(of, scope accounts.Name, limits []accounts.Limit) {
		for _, limit := range limits {
			bounds = append(bounds, bound{limit, of, func(user string, place Place) bool { return s.within(scope, user, place) }})
		}
	}
	for _, partition := range p.Partitions {
		name := accounts.Name{Partition: partition.Name}
		add(name, name, partition.Limits)
		add(accounts.Name{}, name, partition.Sizes)
	}
	for _, h := range p.Holders {
		name := accounts.Name{QOS: h.QOS, Account: h.Account, User: h.User, Partition: h.Partition}
		add(name, name, h.Limits)
	}
	return bounds
}

// beyond is the first amount that a limit does not allow.
func beyond(limit accounts.Limit) int {
	if strings.HasPrefix(limit.Name, "Min") {
		return limit.Value - 1
	}
	return limit.Value + 1
}

// optionsFor ask for that amount of what a limit counts. They are nil if no request can.
func optionsFor(limit accounts.Limit, amount int) []string {
	option := optionFor(limit)
	if option == "" || amount < 1 || strings.HasPrefix(option, "--array") && amount > largestArray {
		return nil
	}
	options := []string{strings.Replace(option, "#", fmt.Sprint(amount), 1)}
	if limit.Name == "MaxTRESPerNode" {
		options = append(options, "--nodes=1")
	}
	if option != "--time=#" {
		options = append(options, Shortest)
	}
	return options
}

// optionFor asks for # of what a limit counts. It is empty if no one option does.
func optionFor(limit accounts.Limit) string {
	kind, name, _ := strings.Cut(limit.Resource, "/")
	switch has := func(part string) bool { return strings.Contains(limit.Name, part) }; {
	case has("Wall"), has("Mins") && (kind == "cpu" || kind == "node"): // A trial has one of each.
		return "--time=#"
	case has("Mins"), has("Accrue"):
		return ""
	case has("Jobs"):
		return "--array=1-#"
	case has("MemPerCPU"):
		return "--mem-per-cpu=#M"
	case kind == "cpu":
		return "--ntasks=#"
	case kind == "mem":
		return "--mem=#M"
	case kind == "node":
		return "--nodes=#"
	case kind == "license":
		return "--licenses=" + name + ":#"
	case kind == "gres" && !has("PerNode") && (name == "gpu" || strings.HasPrefix(name, "gpu:")):
		return "--gpus=" + strings.TrimPrefix(name+":#", "gpu:")
	case kind == "gres":
		return "--gres=" + name + ":#"
	}
	return ""
}
