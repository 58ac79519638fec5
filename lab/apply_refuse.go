package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// refuse returns nil if there is no reason.
func refuse(reasons ...string) error {
	const most = 12
	if len(reasons) == 0 {
		return nil
	}
	if len(reasons) > most {
		reasons = append(reasons[:most:most], fmt.Sprintf("and %d more", len(reasons)-most))
	}
	return fmt.Errorf("%w:%s", ErrNotLive, indented(strings.Join(reasons, "\n")))
}

// fixedSettings are the reasons against changing what the containers were made with, or began with.
func fixedSettings(changes []Change) []string {
	var reasons []string
	for _, change := range changes {
		switch top, _, _ := strings.Cut(change.Key, "."); top {
		case "users", "nodes", "partitions", "conf", "files", "stock_timers":
		case "accounting", "accounts", "backup_controller":
			reasons = append(reasons, change.String()+": that needs a reset")
		default:
			reasons = append(reasons, change.String()+": that needs a new lab")
		}
	}
	return reasons
}

var (
	// stateKeys say where Slurm keeps its state, whose that is, and how the daemons know each other.
	stateKeys = []string{
		"ClusterName", "SlurmctldHost", "StateSaveLocation", "SlurmdSpoolDir", "SlurmUser", "SlurmdUser",
		"AuthType", "CredType", "AccountingStorageType",
	}
	databaseKeys = []string{"StorageLoc", "StorageType", "SlurmUser", "AuthType"}
	// jobKeys are those whose old values a running job's slurmstepd or srun goes on using, or that its allocation rests on.
	jobKeys = []string{
		"SelectType", "SelectTypeParameters", "ProctrackType", "TaskPlugin", "JobAcctGatherType", "SwitchType",
		"JobContainerType", "NamespaceType", "SlurmctldPort", "SlurmdPort", "GresTypes", "NodeName",
	}
)

func changedKeys(file string, old, next *slurm.Conf, keys []string) []Change {
	var changes []Change
	for _, key := range keys {
		if before, after := old.Values(key), next.Values(key); !slices.Equal(before, after) {
			changes = append(changes, Change{"conf." + file + "." + key, strings.Join(before, " "), strings.Join(after, " ")})
		}
	}
	return changes
}

func (u *update) fixedKeys() []string {
	var reasons []string
	for _, change := range slices.Concat(
		changedKeys("slurm", u.old.slurmSettings(), u.next.slurmSettings(), stateKeys),
		changedKeys("slurmdbd", u.old.slurmdbdSettings(), u.next.slurmdbdSettings(), databaseKeys),
	) {
		reasons = append(reasons, change.String()+": that needs a reset")
	}
	return reasons
}

func (u *update) harmToAddedNodes() []string {
	var reasons []string
	declared, partitions := u.next.declaredNodes(), u.next.partitionNames()
	for _, node := range u.next.Added {
		var harm string
		switch {
		case slices.ContainsFunc(declared, func(name string) bool { return strings.EqualFold(name, node.Name) }):
			harm = "nodes: a group would take the name of"
		case !slices.Contains(partitions, node.Partition):
			harm = "partitions: " + node.Partition + " would go, but holds"
		case !u.next.takesDynamicNodes():
			harm = "conf.slurm: without SelectType=select/cons_tres and MaxNodeCount, Slurm would lose"
		default:
			continue
		}
		reasons = append(reasons, harm+" the added node "+node.Name+": remove that first")
	}
	return reasons
}

// partitionNames has those of the user's own PartitionName lines too.
func (b *blueprint) partitionNames() []string {
	var names []string
	for _, partition := range b.Config.Partitions {
		names = append(names, partition.Name)
	}
	for _, line := range b.slurmSettings().Values("PartitionName") {
		if words := strings.Fields(line); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}

// harmToJobs are the changes for which a starting slurmctld would end a job, or lose touch with it.
func (u *update) harmToJobs(jobs []JobInfo) []string {
	var reasons []string
	harms := func(what, verb string, harmed func(JobInfo) bool) {
		var ids []string
		for _, job := range jobs {
			if harmed(job) {
				ids = append(ids, job.ID)
			}
		}
		if len(ids) > 5 {
			ids = append(ids[:5], "more")
		}
		if len(ids) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s: that would %s job %s", what, verb, strings.Join(ids, ", ")))
		}
	}
	started := func(job JobInfo) bool { return job.State != Pending }

	for _, change := range u.changesUnderJobs() {
		harms(change.String(), "break", started)
	}
	for _, name := range without(u.old.partitionNames(), u.next.partitionNames()) {
		harms("partitions: "+name+" would go", "kill", func(job JobInfo) bool {
			return slices.Contains(strings.Split(job.Partition, ","), name)
		})
	}
	for _, name := range u.goneUsers {
		harms("users: "+name+" would go", "kill", func(job JobInfo) bool { return job.User == name })
	}
	needed := map[string][]string{}
	for _, job := range jobs {
		asked, _ := slurm.ExpandHostList(job.Fields.Get("ReqNodes")) // It is empty for most.
		needed[job.ID] = slices.Concat(job.Nodes, asked)
	}
	for _, name := range u.gone {
		harms("nodes: "+name+" would go", "kill", func(job JobInfo) bool { return slices.Contains(needed[job.ID], name) })
	}
	for _, name := range u.reshaped {
		harms("nodes: "+name+" would change its size", "kill", func(job JobInfo) bool { return slices.Contains(job.Nodes, name) })
	}
	return reasons
}

// changesUnderJobs are those that can be made only while no job runs.
func (u *update) changesUnderJobs() []Change {
	changes := changedKeys("slurm", u.old.slurmSettings(), u.next.slurmSettings(), jobKeys)
	for _, change := range u.settings {
		if strings.HasPrefix(change.Key, "conf.gres.") || strings.EqualFold(change.Key, "conf.cgroup.CgroupPlugin") {
			changes = append(changes, change)
		}
	}
	return changes
}
