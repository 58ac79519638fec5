package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Accounted is what the lab has turned on in accounting by itself. It is stored, not derived, so that slurm.conf
// changes only in an update that brings it to every host: a lab from an earlier slurmlab has none of it.
type Accounted struct {
	// Enforced is what the lab's limits need.
	Enforced accounts.Enforcement `json:"enforced,omitzero"`
	// Limited are the resources that have a limit, and would not be tracked otherwise.
	Limited []string `json:"limited,omitempty"`
	// GPUs are the tracked resources, such as gres/gpu:a100. One stays when its nodes go, as it does in the database.
	GPUs []string `json:"gpus,omitempty"`
}

// setAccounted adds defaults, which the user's settings override.
func (p *Lab) setAccounted(conf *slurm.Conf) {
	// Without a database slurmctld refuses both keys.
	if p.UsesDatabase() {
		conf.Extend("AccountingStorageEnforce", p.Accounted.Enforced.String())
		conf.Extend("AccountingStorageTRES", p.Accounted.GPUs...)
	}
}

// trackLimited comes after the user's settings. A list of the user's stays as it is only beside their own enforcement.
func (p *Lab) trackLimited(conf *slurm.Conf) {
	if p.UsesDatabase() && (!p.UserEnforces() || !p.userChose("AccountingStorageTRES")) {
		conf.Extend("AccountingStorageTRES", p.Accounted.Limited...)
	}
}

// UsesDatabase reports whether the controller takes accounts and limits from slurmdbd.
func (p *Lab) UsesDatabase() bool {
	users := new(slurm.Conf)
	users.Set("AccountingStorageType", "slurmdbd")
	users.Overlay(p.Config.Conf.Slurm)
	return !p.Config.NoAccounting && strings.HasSuffix(users.Get("AccountingStorageType"), "slurmdbd")
}

// UserEnforces reports whether the user has set or removed AccountingStorageEnforce. The lab then leaves it alone.
func (p *Lab) UserEnforces() bool { return p.userChose("AccountingStorageEnforce") }

// userChose reports whether conf.slurm sets or removes a key, or includes files of which one sets it.
func (p *Lab) userChose(key string) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(p.Config.Conf.Slurm)), func(each string) bool { return strings.EqualFold(each, wanted) })
	}
	if !has("Include") && !has("Include+") {
		return has(key)
	}
	line := regexp.MustCompile(`(?mi)^\s*` + key + `\s*=`)
	return has(key) || slices.ContainsFunc(slices.Collect(maps.Values(p.Config.Files)), func(f config.File) bool { return line.Match(f.Content) })
}

// HoldOwnLimits turns on what the limits in the plan's dump and partitions need, so that they hold from the first job.
func (p *Lab) HoldOwnLimits() {
	db := accounts.OfDump(p.Config.Accounts)
	_, needed := db.Unenforced(accounts.Enforcement{})
	needed.Associations = needed.Associations || p.AccountRules() != nil
	p.Hold(needed, db)
}

// Hold turns on that enforcement, and tracks the resources that have a limit in db.
func (p *Lab) Hold(needed accounts.Enforcement, db accounts.Database) {
	if !p.UserEnforces() {
		p.Accounted.Enforced = p.Accounted.Enforced.With(needed)
	}
	untracked := db.Untracked(p.SlurmSettings().Get("AccountingStorageTRES"))
	p.Accounted.Limited = append(p.Accounted.Limited, Without(untracked, p.Accounted.Limited)...)
}

// GPUResources are those that the lab's declared and added nodes have, sorted.
func (p *Lab) GPUResources() []string {
	resources := map[string]bool{}
	for _, group := range slices.Concat(p.Config.Nodes, p.Added) {
		if group.Shards > 0 {
			resources[ShardResource] = true
		}
		for kind := range group.GPUs {
			resources["gres/gpu"], resources[strings.TrimSuffix("gres/gpu:"+strings.ToLower(kind), ":")] = true, true
		}
	}
	return slices.Sorted(maps.Keys(resources))
}

// TrackGPUs has accounting track these resources too.
func (p *Lab) TrackGPUs(resources []string) {
	p.Accounted.GPUs = append(p.Accounted.GPUs, Without(resources, p.Accounted.GPUs)...)
}

// UntrackedGPUs are the resources that the lab would track by itself, and does not yet.
func (p *Lab) UntrackedGPUs() []string {
	tracking := *p
	tracking.Accounted.GPUs = slices.Clone(p.Accounted.GPUs)
	tracking.TrackGPUs(p.GPUResources())
	if tracking.SlurmSettings().Get("AccountingStorageTRES") == p.SlurmSettings().Get("AccountingStorageTRES") {
		return nil
	}
	return Without(p.GPUResources(), p.Accounted.GPUs)
}

// AccountRules names the partitions' lists of accounts, which Slurm 23.02 and later heed only where associations are enforced.
func (p *Lab) AccountRules() []string {
	var rules []string
	for _, partition := range p.Config.Partitions {
		rules = append(rules, p.RulesOfPartition(partition.Name, slurm.ConfOf(partition.Conf).Values)...)
	}
	return rules
}

// RulesOfPartition is AccountRules for one partition, given the values of its keys.
func (p *Lab) RulesOfPartition(name string, values func(key string) []string) (rules []string) {
	for _, key := range []string{"AllowAccounts", "DenyAccounts"} {
		if list := strings.Join(values(key), ","); list != "" && !strings.EqualFold(list, "ALL") && p.Version() >= slurm.V2302 {
			rules = append(rules, fmt.Sprintf("the partition %s has %s=%s", name, key, list))
		}
	}
	return rules
}

// HasOwnPartitionLines reports whether partitions may come from text that the plan does not read.
func (p *Lab) HasOwnPartitionLines() bool {
	var users slurm.Conf
	users.Overlay(p.Config.Conf.Slurm)
	return users.Get("PartitionName") != "" || users.Get("Include") != ""
}
