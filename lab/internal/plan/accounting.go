package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Accounted is what the lab has turned on in accounting by itself. It is stored, not derived, so that slurm.conf
// changes only in an update that brings it to every host: a lab from an earlier slurmlab has none of it.
type Accounted struct {
	// Enforced is what the limits from AddAccount need.
	Enforced accounts.Enforcement `json:"enforced,omitzero"`
	// GPUs are the tracked resources, such as gres/gpu:a100. One stays when its nodes go, as it does in the database.
	GPUs []string `json:"gpus,omitempty"`
}

// setAccounted adds defaults, which the user's settings override.
func (p *Lab) setAccounted(conf *slurm.Conf) {
	users := new(slurm.Conf)
	users.Set("AccountingStorageType", "slurmdbd")
	// Without a database slurmctld refuses both keys.
	if users.Overlay(p.Config.Conf.Slurm); strings.HasSuffix(users.Get("AccountingStorageType"), "slurmdbd") {
		conf.Extend("AccountingStorageEnforce", p.Accounted.Enforced.String())
		conf.Extend("AccountingStorageTRES", p.Accounted.GPUs...)
	}
}

// GPUResources are those that the lab's declared and added nodes have, sorted.
func (p *Lab) GPUResources() []string {
	resources := map[string]bool{}
	for _, group := range slices.Concat(p.Config.Nodes, p.Added) {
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
		var conf slurm.Conf
		conf.Overlay(partition.Conf)
		for _, key := range []string{"AllowAccounts", "DenyAccounts"} {
			if list := strings.Join(conf.Values(key), ","); list != "" && !strings.EqualFold(list, "ALL") && p.slurmAtLeast(23, 2) {
				rules = append(rules, fmt.Sprintf("the partition %s has %s=%s", partition.Name, key, list))
			}
		}
	}
	return rules
}
