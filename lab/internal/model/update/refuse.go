package update

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ErrNotLive is lab.ErrNotLive.
var ErrNotLive = errors.New("the running lab cannot take this")

// Refuse returns nil if there is no reason.
func Refuse(reasons ...string) error {
	const most = 12
	if len(reasons) == 0 {
		return nil
	}
	reasons = message.FirstFew(reasons, most)
	return fmt.Errorf("%w:%s", ErrNotLive, message.Indented(strings.Join(reasons, "\n")))
}

// FixedSettings are the reasons against changing what the containers were made with, or began with.
func FixedSettings(changes []Change) []string {
	var reasons []string
	for _, change := range changes {
		switch top, _, _ := strings.Cut(change.Key, "."); top {
		case "users", "unix_groups", "accounts", "nodes", "partitions", "reservations", "conf", "files", "stock_timers":
		case "accounting", "backup_controller", "database":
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

func (u *Update) fixedKeys() []string {
	var reasons []string
	for _, change := range slices.Concat(
		changedKeys("slurm", u.Old.SlurmSettings(), u.Next.SlurmSettings(), stateKeys),
		changedKeys("slurmdbd", u.Old.SlurmdbdSettings(), u.Next.SlurmdbdSettings(), databaseKeys),
	) {
		reasons = append(reasons, change.String()+": that needs a reset")
	}
	return reasons
}

func (u *Update) harmToAddedNodes() []string {
	var reasons []string
	declared, partitions := u.Next.DeclaredNodes(), u.Next.PartitionNames()
	for _, node := range u.Next.Added {
		var harm string
		switch {
		case slices.ContainsFunc(declared, func(name string) bool { return strings.EqualFold(name, node.Name) }):
			harm = "nodes: a group would take the name of"
		case !slices.Contains(partitions, node.Partition):
			harm = "partitions: " + node.Partition + " would go, but holds"
		case !u.Next.TakesDynamicNodes():
			harm = "conf.slurm: without SelectType=select/cons_tres and MaxNodeCount, Slurm would lose"
		default:
			continue
		}
		reasons = append(reasons, harm+" the added node "+node.Name+": remove that first")
	}
	return reasons
}

// HarmToJobs are the changes for which a starting slurmctld would end a job, or lose touch with it.
func (u *Update) HarmToJobs(jobs []Job) []string {
	var reasons []string
	harms := func(what, verb string, harmed func(Job) bool) {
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
	started := func(job Job) bool { return job.Started }

	for _, change := range u.changesUnderJobs() {
		harms(change.String(), "break", started)
	}
	for _, name := range plan.Without(u.Old.PartitionNames(), u.Next.PartitionNames()) {
		harms("partitions: "+name+" would go", "kill", func(job Job) bool {
			return slices.Contains(job.Partitions, name)
		})
	}
	for _, name := range u.GoneUsers {
		harms("users: "+name+" would go", "kill", func(job Job) bool { return job.User == name })
	}
	if u.Accounts != nil {
		for _, gone := range u.Accounts.Gone() {
			harms("accounts: "+gone.String()+" would go", "kill", func(job Job) bool {
				return u.Accounts.Serves(gone, job.User, job.Account, job.QOS, job.Partitions)
			})
		}
	}
	for _, name := range u.Gone {
		harms("nodes: "+name+" would go", "kill", func(job Job) bool { return slices.Contains(job.Nodes, name) || slices.Contains(job.Asked, name) })
	}
	for _, name := range u.Reshaped {
		harms("nodes: "+name+" would change its size", "kill", func(job Job) bool { return slices.Contains(job.Nodes, name) })
	}
	return reasons
}

// changesUnderJobs are those that can be made only while no job runs.
func (u *Update) changesUnderJobs() []Change {
	changes := changedKeys("slurm", u.Old.SlurmSettings(), u.Next.SlurmSettings(), jobKeys)
	for _, change := range u.Settings {
		if strings.HasPrefix(change.Key, "conf.gres.") || strings.EqualFold(change.Key, "conf.cgroup.CgroupPlugin") {
			changes = append(changes, change)
		}
	}
	return changes
}

// movedNodes are the reasons against a plan that has a running node in another container.
func (u *Update) movedNodes(found Found) []string {
	var moved []string
	for _, name := range u.Next.DeclaredNodes() {
		if found.Has(name) && u.Old.ContainerOf(name) != u.Next.ContainerOf(name) {
			moved = append(moved, name)
		}
	}
	if moved == nil {
		return nil
	}
	return []string{"nodes: " + slurm.CompressHostList(moved) + " would move to another container: that needs a reset"}
}
