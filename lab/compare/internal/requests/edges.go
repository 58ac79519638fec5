package requests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

const (
	// A limit that both labs have is tried from one place, and any other from this many.
	placesOfAChange = 10
	// Slurm's default MaxArraySize has room for no more tasks.
	largestArray = 1000
)

// Edges makes the trials that a limit applies to ask for as much as it allows, and for one more.
func Edges(trials []Trial, before, after Policy) []Request {
	bounds := [][]bound{before.bounds(), after.bounds()}
	labsWith := map[string]int{}
	for _, b := range slices.Concat(bounds...) {
		labsWith[b.name]++
	}
	var edges []Request
	asked := map[string]bool{}
	for _, t := range trials {
		asked[t.String()] = true
	}
	for _, b := range slices.Concat(bounds...) {
		places := placesOfAChange
		if labsWith[b.name] > 1 {
			places = 1
		}
		for _, t := range b.choose(trials, places) {
			for _, options := range edgesOf(b.Limit) {
				if !strings.HasPrefix(options[0], "--time=") {
					options = append(options, shortest)
				}
				r := Request{User: t.User, Options: append(t.Named.options(), options...)}
				if !asked[r.String()] {
					asked[r.String()], edges = true, append(edges, r)
				}
			}
		}
	}
	return edges
}

// A bound is a limit, with the jobs that it applies to.
type bound struct {
	accounts.Limit
	// name is the same in two labs only if the holder and the value are.
	name    string
	applies func(user string, place Place) bool
}

func (p Policy) bounds() (bounds []bound) {
	add := func(holder string, limits []accounts.Limit, applies func(string, Place) bool) {
		for _, limit := range limits {
			bounds = append(bounds, bound{limit, fmt.Sprintln(holder, limit), applies})
		}
	}
	qosOf, above := map[string]string{}, map[string][]string{}
	for _, partition := range p.Partitions {
		qosOf[partition.Name] = partition.QOS
		add(partition.Name, partition.Limits, func(_ string, place Place) bool { return place.Partition == partition.Name })
	}
	for _, h := range p.Holders {
		if h.QOS == "" {
			above[h.Account] = h.Above
		}
		var partitions []string
		for _, partition := range p.Partitions {
			if h.QOS != "" && partition.QOS == h.QOS {
				partitions = append(partitions, partition.Name)
			}
		}
		add(fmt.Sprintf("%q", []any{h.QOS, h.Account, h.User, h.Partition, partitions}), h.Limits, func(user string, place Place) bool {
			switch {
			case h.QOS != "":
				return place.QOS == h.QOS || qosOf[place.Partition] == h.QOS
			case h.User != "":
				return strings.EqualFold(user, h.User) && place.Account == h.Account && (h.Partition == "" || strings.EqualFold(place.Partition, h.Partition))
			}
			return slices.Contains(above[place.Account], h.Account)
		})
	}
	return bounds
}

// choose returns trials that started under the bound, each in a place of its own. Failing those, it returns one that named such a place.
func (b bound) choose(trials []Trial, most int) (chosen []Trial) {
	seen := map[Place]bool{}
	for _, t := range trials {
		at := slices.IndexFunc(t.Started, func(place Place) bool { return !seen[place] && b.applies(t.User, place) })
		if at < 0 {
			continue
		}
		seen[t.Started[at]] = true
		if chosen = append(chosen, t); len(chosen) == most {
			break
		}
	}
	if at := slices.IndexFunc(trials, func(t Trial) bool { return b.applies(t.User, t.Named) }); chosen == nil && at >= 0 {
		return trials[at : at+1]
	}
	return chosen
}

// edgesOf are the options for the last amount that a limit allows, and for the first that it does not.
func edgesOf(limit accounts.Limit) (edges [][]string) {
	option, beyond := optionFor(limit), limit.Value+1
	if strings.HasPrefix(limit.Name, "Min") {
		beyond = limit.Value - 1
	}
	for _, amount := range []int{limit.Value, beyond} {
		if option == "" || amount < 1 || strings.HasPrefix(option, "--array") && amount > largestArray {
			continue
		}
		options := []string{strings.Replace(option, "#", fmt.Sprint(amount), 1)}
		if limit.Name == "MaxTRESPerNode" {
			options = append(options, "--nodes=1")
		}
		edges = append(edges, options)
	}
	return edges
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
