// Package update decides what must change for a running lab to follow a new plan, or why it cannot. It is pure.
package update

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Found is the lab as an update finds it.
type Found struct {
	observed.Lab
	// Jobs are those that have not ended.
	Jobs []Job
	// Specs has the group of each node's latest launch.
	Specs map[string]config.NodeGroup
	// Daemons has the state of each daemon that reads a configuration, on each running host.
	Daemons map[Service]observed.State
	// PastDeaths are the hosts that are gone, and on which a daemon had died.
	PastDeaths []string
	// Accounts is needed only where [NeedsAccounts] says so. It is nil if slurmdbd does not answer.
	Accounts *accounts.Database
}

// A Service is one daemon on one host.
type Service struct{ Daemon, Host string }

// A Job is what an update must not harm.
type Job struct {
	ID, User     string
	Account, QOS string
	Partitions   []string
	Started      bool
	// Nodes are those that it has, and Asked those that it names.
	Nodes, Asked []string
	// Client is the host of its srun or salloc. A batch job has none.
	Client string
}

// An Update is the way from one plan of a running lab to the next, and back. It is stored while it is carried out,
// so that any process can undo it.
type Update struct {
	Old, Next *plan.Lab
	Settings  []Change

	// Drain are the nodes on which no job may start meanwhile.
	Drain []string
	// Restart names, for each daemon to restart, the hosts on which it is up. One that was stopped stays so.
	Restart map[string][]string
	// Recalled are the nodes whose slurmd runs on, and of which a restarted controller must hear before they take jobs.
	Recalled []string
	// Replanned are the existing hosts whose own files change.
	Replanned []plan.Host
	Launch    []plan.Host
	// Gone are the nodes that Slurm will no longer know, and Reshaped those that it will know with other hardware.
	Gone, Reshaped []string
	// NewUsers are new to the hosts, and GoneUsers leave them.
	NewUsers, GoneUsers []string
	// Enrol are those of NewUsers who need an association. The caller sets it.
	Enrol []string
	// Accounts is nil unless the dump changes.
	Accounts *accounts.Change

	// KeepsPartitions has the controller keep what scontrol has done to partitions, which its restart would forget.
	KeepsPartitions bool `json:",omitempty"`
	// PastDeaths is as in Found.
	PastDeaths []string
	// WasDrained and WasInvalid are the nodes that were so before, and that the update is not to blame for.
	WasDrained, WasInvalid []string
	// Removed are those of Gone that exist, and Kept the running nodes whose launch spec is not their group's.
	Removed, Kept []string
}

// Decide returns the update to next, which is a Clone of the found plan with another Config, or the reasons against it.
// It completes next.
func Decide(found Found, next *plan.Lab) (*Update, error) {
	old := found.Plan
	u := &Update{Old: old, Next: next, Settings: Diff(old.Config, next.Config), PastDeaths: found.PastDeaths}
	u.NewUsers, u.GoneUsers = next.AddUsers(next.Config.Users...), plan.Without(old.Config.Users, next.Config.Users)
	next.RemoveUsers(u.GoneUsers...)
	next.NumberGroups()
	if err := u.decideNodes(found); err != nil {
		return nil, Refuse(err.Error())
	}
	next.HoldOwnLimits()
	// GPUs that are not yet tracked, as in a lab from an earlier slurmlab, are no reason for a restart of their own.
	if old.Fingerprint(plan.SlurmFiles) != next.Fingerprint(plan.SlurmFiles) {
		next.TrackGPUs(next.GPUResources())
	}
	maps.DeleteFunc(next.LaunchFaults, func(name string, _ plan.LaunchFault) bool {
		return !slices.ContainsFunc(next.Pools(), func(g config.NodeGroup) bool { return g.Name == name })
	})
	againstAccounts := u.decideAccounts(found)
	if err := Refuse(slices.Concat(FixedSettings(u.Settings), u.fixedKeys(), againstAccounts, u.harmToAddedNodes(), u.movedNodes(found), u.HarmToJobs(found.Jobs))...); err != nil {
		return nil, err
	}
	if err := Refuse(u.decideRestarts(found)...); err != nil {
		return nil, err
	}
	for _, name := range plan.Without(slices.Sorted(maps.Keys(found.Hosts)), u.Gone) {
		if h := old.Host(name, found.LaunchOf(name, found.Specs[name])); old.HostFiles(h).Hash() != next.HostFiles(h).Hash() {
			u.Replanned = append(u.Replanned, h)
		}
	}
	u.decideDrain(found)
	return u, nil
}

func (u *Update) decideNodes(found Found) error {
	old, next := u.Old, u.Next
	before := map[string]config.NodeGroup{}
	wasAlwaysUp := map[string]bool{}
	for _, group := range old.Config.Nodes {
		for i, name := range group.HostNames() {
			before[name], wasAlwaysUp[name] = old.AsKnown(name, group), i < group.Count
		}
	}
	next.Kept = map[string]plan.KeptHardware{}
	for _, group := range next.Config.Nodes {
		wanted := group.Hardware()
		for i, name := range group.HostNames() {
			known, existed := before[name]
			delete(before, name)
			switch {
			case !existed || reflect.DeepEqual(known.Hardware(), wanted):
			case found.InUse(name):
				next.Kept[name] = plan.KeptHardware{Hardware: known.Hardware()}
			default:
				u.Reshaped = append(u.Reshaped, name)
			}
			switch {
			case found.Has(name):
				if !reflect.DeepEqual(found.Specs[name].LaunchSpec(), group.LaunchSpec()) {
					u.Kept = append(u.Kept, name)
				}
			// The autoscaler is at work on an always-up node that its pool has lost.
			case i < group.Count && (!wasAlwaysUp[name] || !group.Elastic()):
				delete(next.TakenGPUs, name)
				u.Launch = append(u.Launch, next.Host(name, plan.Launch{}))
			}
		}
	}
	u.Gone = slices.Sorted(maps.Keys(before))
	// The nodes that go still have their containers when the new ones start, so no address passes between them.
	if err := next.PlaceNodes(); err != nil {
		return err
	}
	next.ForgetPacks()
	for _, name := range u.Gone {
		next.ForgetNode(name)
		if found.Has(name) {
			u.Removed = append(u.Removed, name)
		}
	}
	return nil
}

// decideRestarts returns the parts of the lab that could not follow the change.
func (u *Update) decideRestarts(found Found) (reasons []string) {
	changed := map[plan.Reads]bool{}
	for _, files := range []plan.Reads{plan.SlurmFiles, plan.SlurmdbdConf} {
		changed[files] = u.Old.Fingerprint(files) != u.Next.Fingerprint(files)
	}
	needsAccounting := changed[plan.SlurmFiles] || changed[plan.SlurmdbdConf] || !slices.Equal(u.Old.Config.Users, u.Next.Config.Users) ||
		NeedsAccounts(u.Old.Config, u.Next.Config)
	answers := found.Hosts[plan.Accounting].Reachable() && found.Daemons[Service{plan.Slurmdbd, plan.Accounting}] == observed.Running
	if needsAccounting && !u.Old.Config.NoAccounting && !answers {
		reasons = append(reasons, "slurmdbd is down, paused or cut off: bring it back first")
	}
	rereadsAccounts := u.rereadsAccounts(found)
	for name, h := range found.Hosts {
		switch {
		case h.State == observed.Stopped || !changed[plan.SlurmFiles] && (!rereadsAccounts || h.Role != plan.RoleController):
		case h.State == observed.Paused:
			reasons = append(reasons, name+" is paused: resume it first")
		case h.Isolated:
			reasons = append(reasons, name+" is cut off: let it rejoin first")
		}
	}
	u.Restart = map[string][]string{}
	for service, state := range found.Daemons {
		switch {
		case !changed[plan.DaemonNamed(service.Daemon).Reads] && (!rereadsAccounts || service.Daemon != plan.Slurmctld):
		case state == observed.Running:
			u.Restart[service.Daemon] = append(u.Restart[service.Daemon], service.Host)
		case state == observed.Paused && service.Daemon != plan.Slurmdbd:
			reasons = append(reasons, fmt.Sprintf("%s on %s is paused: resume it first", service.Daemon, service.Host))
		}
	}
	for _, hosts := range u.Restart {
		slices.Sort(hosts)
	}
	if len(u.Restart[plan.Slurmctld]) > 0 && !changed[plan.SlurmFiles] {
		u.Recalled = slices.DeleteFunc(slices.Sorted(maps.Keys(found.Nodes)), func(name string) bool {
			node := found.Nodes[name]
			return !node.Registered() || node.Is(slurm.Down) || !found.Hosts[name].Reachable() || found.Daemons[Service{plan.Slurmd, name}] != observed.Running
		})
	}
	slices.Sort(reasons)
	return reasons
}

func (u *Update) decideDrain(found Found) {
	exposed := slices.Concat(u.Gone, u.Reshaped, plan.Names(u.Launch))
	if len(u.changesUnderJobs()) > 0 {
		exposed = slices.Concat(u.Old.DeclaredNodes(), u.Old.AddedNames())
	}
	u.Drain = slices.DeleteFunc(exposed, func(name string) bool {
		node, known := found.Nodes[name]
		// Slurm requeues the job of a node that is drained as it boots.
		return !known || node.Is(slurm.Down, slurm.Drain, slurm.PoweringUp)
	})
	for name, node := range found.Nodes {
		if node.Is(slurm.Drain) {
			u.WasDrained = append(u.WasDrained, name)
		}
		if node.Is(slurm.Invalid) {
			u.WasInvalid = append(u.WasInvalid, name)
		}
	}
}

// AccountedKeys are the changes to slurm.conf that come from the plans' Accounted.
func AccountedKeys(old, next *plan.Lab) []Change {
	return changedKeys("slurm", old.SlurmSettings(), next.SlurmSettings(), []string{"AccountingStorageEnforce", "AccountingStorageTRES"})
}

// Back is the plan that undoes the update. The hosts may have met the new users, and must forget them.
func (u *Update) Back() *plan.Lab {
	back := u.Old.Clone()
	back.AddUsers(u.NewUsers...)
	back.RemoveUsers(u.NewUsers...)
	back.GroupIDs = u.Next.GroupIDs
	return back
}

// ManagesAssociations is false where a dump says who has one.
func (u *Update) ManagesAssociations() bool {
	return !u.Next.Config.NoAccounting && u.Next.Config.Accounts == "" && u.Old.Config.Accounts == "" && u.Next.Config.Database == ""
}
