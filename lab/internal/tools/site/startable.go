package site

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A cluster's name starts the names of its tables, which may have 64 letters.
var storableCluster = regexp.MustCompile(`^[\w.+-]{1,40}$`)

// makeStartable looks at the settings together, since Slurm refuses some beside others, or without one that the import has removed.
// It mends those whose meaning is plain, and refuses the rest.
func (set *settings) makeStartable() {
	values := set.Config.Conf.Slurm
	conf := slurm.ConfOf(values)
	has := func(key string, words ...string) bool {
		return slices.ContainsFunc(splitList(strings.ToLower(conf.Get(key))), func(word string) bool { return slices.Contains(words, path.Base(word)) })
	}
	at := func(key string) Place { return cmp.Or(set.global.Get(key).At, confFile) }

	if conf.Get("MCSPlugin") == "" {
		delete(values, "MCSParameters")
		set.remove(set.global.Get("MCSParameters"), "the lab has no MCSPlugin")
	}
	needsContain := conf.Get("JobContainerType")+conf.Get("NamespaceType") != "" || has("SlurmctldParameters", "enable_stepmgr")
	if needsContain && !has("PrologFlags", "contain", "x11") {
		conf.Extend("PrologFlags", "Contain")
		values["PrologFlags"] = conf.Values("PrologFlags")
		set.report(at("PrologFlags"), "added Contain to PrologFlags", "Slurm needs it for private folders, and for enable_stepmgr")
	}
	set.fitWeights(values, "PriorityWeightTRES", at("PriorityWeightTRES"))
	for i, p := range set.layout.partitions {
		set.fitWeights(set.Config.Partitions[i].Conf, "TRESBillingWeights", p.at)
	}

	name, preempts := conf.Get("ClusterName"), has("PreemptMode", "cancel", "requeue", "suspend")
	for _, rule := range []struct {
		isBroken   bool
		key, cause string
	}{
		{name != "" && !set.Config.NoAccounting && !storableCluster.MatchString(name), "ClusterName", "accounting takes a name of up to 40 letters, digits and . _ + -"},
		{has("SelectType", "linear") && has("GresTypes", "shard", "mps"), "GresTypes", "shard and mps need SelectType=select/cons_tres"},
		{has("SelectType", "linear") && has("TopologyPlugin", "tree") && set.release >= slurm.V2411, "SelectType", "from Slurm 23.11 on, topology/tree needs select/cons_tres"},
		{preempts && conf.Get("PreemptType") == "", "PreemptMode", "it needs PreemptType=preempt/qos or preempt/partition_prio"},
		{!preempts && conf.Get("PreemptType") != "" && !has("PreemptMode", "on"), "PreemptType", "it needs a PreemptMode of CANCEL, REQUEUE or SUSPEND"},
		{has("PreemptMode", "suspend") && !has("PreemptMode", "gang", "within", "priority"), "PreemptMode", "SUSPEND needs GANG too"},
		{has("PrologFlags", "nohold") && has("PrologFlags", "contain", "x11"), "PrologFlags", "NoHold cannot go with Contain or X11"},
	} {
		if rule.isBroken {
			set.refuse(at(rule.key), "Slurm would not start with this %s: %s", rule.key, rule.cause)
		}
	}
}

// fitWeights has accounting track the resources that a list of weights names, since slurmctld refuses any other.
// With no database it can track none, so their weights go.
func (set *settings) fitWeights(values lab.Settings, key string, at Place) {
	var kept, resources []string
	weights := splitList(strings.Join(values[key], ","))
	for _, weight := range weights {
		resource, _, _ := strings.Cut(weight, "=")
		kind, name, isNamed := strings.Cut(resource, "/")
		switch {
		case !isNamed || strings.EqualFold(resource, "fs/disk"):
		case set.Config.NoAccounting:
			set.reportRepeated(key+weight, at, fmt.Sprintf("removed %s from %s", shorten(weight), key), whyNoDatabase)
			continue
		default:
			resources = append(resources, strings.ToLower(kind)+"/"+name)
		}
		kept = append(kept, weight)
	}
	set.trackTRES(resources, at, "a weight names it")
	if len(kept) == len(weights) {
		return
	}
	if delete(values, key); len(kept) > 0 {
		values[key] = listValue(kept)
	}
}
