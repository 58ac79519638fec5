package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	clusterName = "lab"
	// DefaultAccount is the account that the configured users are in.
	DefaultAccount = "lab"
)

// SlurmSettings are the keys of slurm.conf: the lab's defaults under the user's.
func (p *Lab) SlurmSettings() *slurm.Conf {
	conf := new(slurm.Conf)
	conf.Set("ClusterName", p.ownClusterName())
	controllers := []string{p.hostAt(Controller)}
	if p.Config.BackupController {
		controllers = append(controllers, p.hostAt(Backup))
	}
	conf.Set("SlurmctldHost", controllers...)
	conf.Set("SlurmUser", "slurm")
	conf.Set("AuthType", "auth/munge")
	conf.Set("StateSaveLocation", DataDir+"/controller")
	conf.Set("SlurmdSpoolDir", "/run/slurmd")
	conf.Set("SlurmctldPidFile", "/run/slurmctld/slurmctld.pid")
	conf.Set("SlurmdPidFile", "/run/slurmd.pid")
	conf.Set("SlurmctldLogFile", "/var/log/slurm/slurmctld.log")
	conf.Set("SlurmdLogFile", "/var/log/slurm/slurmd.log") // or slurmstepd's errors go nowhere
	conf.Set("MailProg", "/bin/true")
	conf.Set("MpiDefault", "none")

	conf.Set("ProctrackType", "proctrack/cgroup")
	conf.Set("TaskPlugin", "task/cgroup")
	conf.Set("JobAcctGatherType", "jobacct_gather/cgroup")
	conf.Set("SelectType", "select/cons_tres")
	conf.Set("SelectTypeParameters", "CR_CPU_Memory")
	conf.Set("DefMemPerCPU", strconv.Itoa(p.defaultMemoryPerCPU())) // or each job takes a whole node's memory
	conf.Set("GresTypes", "gpu")
	conf.Set("SlurmdParameters", "config_overrides") // a node may declare more than the host has
	conf.Set("ReturnToService", "2")
	conf.Set("MaxNodeCount", strconv.Itoa(p.nodeCapacity()))
	conf.Set("TreeWidth", "65533") // no node relays messages; 22.05 needs that for dynamic nodes
	conf.Set("SchedulerParameters", "batch_sched_delay=0,bf_interval=1")
	if !p.Config.NoAccounting {
		conf.Set("AccountingStorageType", "accounting_storage/slurmdbd")
		conf.Set("AccountingStorageHost", Accounting)
		conf.Set("AccountingStoreFlags", "job_comment")
		p.setAccounted(conf)
	}
	if p.Version() < slurm.V2302 {
		conf.Set("PrivateData", "cloud") // which, for all its name, shows the powered-down nodes
	}
	if p.Config.Containers {
		conf.Set("LaunchParameters", "use_interactive_step") // or salloc refuses --container
	}
	p.setTimers(conf)
	p.setClock(conf)
	p.followSize(conf)
	p.paceJobs(conf)
	p.acceptTokens(conf)
	p.setPowerSaving(conf)

	conf.Overlay(p.Config.Conf.Slurm)
	p.yieldToUser(conf)
	p.trackLimited(conf)
	p.keepPowerSaving(conf)
	p.keepShards(conf)
	return conf
}

func (p *Lab) hostAt(name string) string {
	return fmt.Sprintf("%s(%s)", name, p.Addresses[p.ContainerOf(name)])
}

// yieldToUser drops the defaults that Slurm refuses beside one of the user's settings.
func (p *Lab) yieldToUser(conf *slurm.Conf) {
	users := slurm.ConfOf(p.Config.Conf.Slurm)
	drop := func(key string) {
		if users.Get(key) == "" {
			conf.Set(key)
		}
	}
	if users.Get("DefMemPerNode") != "" || users.Get("DefMemPerGPU") != "" || users.Get("MaxMemPerCPU") != "" {
		drop("DefMemPerCPU")
	}
	if !strings.HasSuffix(conf.Get("SelectType"), "cons_tres") {
		drop("MaxNodeCount")
		drop("SelectTypeParameters")
	}
	// Where memory is not counted, a default would still become each job's limit.
	if !strings.Contains(strings.ToLower(conf.Get("SelectTypeParameters")), "memory") {
		drop("DefMemPerCPU")
	}
}

// defaultMemoryPerCPU, in MiB, lets a job that names no memory take every CPU of any node.
func (p *Lab) defaultMemoryPerCPU() int {
	least := int(config.GiB / config.MiB)
	for _, group := range p.Config.Nodes {
		least = min(least, int(group.Memory/config.MiB)/group.CPUs)
	}
	for _, kept := range p.Kept {
		least = min(least, int(kept.Hardware.Memory/config.MiB)/kept.Hardware.CPUs)
	}
	return max(least, 1)
}

func (p *Lab) slurmConf() string {
	settings := p.SlurmSettings()
	// The user's own node and partition lines come after the lab's, so that they can name its nodes.
	var last slurm.Conf
	for _, key := range []string{"NodeName", "NodeSet", "PartitionName", "DownNodes"} {
		last.Set(key, settings.Values(key)...)
		settings.Set(key)
	}
	return settings.Lines() + "\n" + p.nodeLines() + p.partitionLines() + p.idleLines() + last.Lines()
}

func (p *Lab) cgroupConf() string {
	var conf slurm.Conf
	conf.Set("CgroupPlugin", "autodetect")
	conf.Set("IgnoreSystemd", "yes")
	conf.Set("ConstrainDevices", "yes")
	conf.Set("ConstrainRAMSpace", "yes")
	conf.Set("ConstrainSwapSpace", "yes") // or, on a host with swap, a job outgrows --mem and lives
	conf.Overlay(p.Config.Conf.Cgroup)
	if p.Rootless != nil {
		conf.Set("ConstrainDevices", "no") // RootlessWarnings says so.
	}
	return conf.Lines()
}

func (p *Lab) acctGatherConf() string {
	return slurm.ConfOf(p.Config.Conf.AcctGather).Lines()
}

// SlurmdbdSettings are the keys of slurmdbd.conf.
func (p *Lab) SlurmdbdSettings() *slurm.Conf {
	conf := new(slurm.Conf)
	conf.Set("DbdHost", Accounting)
	conf.Set("SlurmUser", "slurm")
	conf.Set("AuthType", "auth/munge")
	conf.Set("LogFile", "/var/log/slurm/slurmdbd.log")
	conf.Set("PidFile", "/run/slurmdbd/slurmdbd.pid")
	conf.Set("StorageType", "accounting_storage/mysql")
	conf.Set("StorageHost", "localhost")
	if p.TimeScale > 1 {
		conf.Set("MessageTimeout", p.SlurmSettings().Get("MessageTimeout"))
	}
	p.acceptTokens(conf)
	conf.Overlay(p.Config.Conf.Slurmdbd)
	return conf
}

// acceptTokens is for slurm.conf and slurmdbd.conf alike: slurmrestd only passes a token on, and they check it.
func (p *Lab) acceptTokens(conf *slurm.Conf) {
	if p.Config.REST {
		conf.Set("AuthAltTypes", "auth/jwt")
		conf.Set("AuthAltParameters", "jwt_key="+DataDir+"/keys/jwt.key")
	}
}
