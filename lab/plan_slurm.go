package lab

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	clusterName    = "lab"
	defaultAccount = "lab"
)

// slurmSettings are the keys of slurm.conf: the lab's defaults under the user's.
func (b *blueprint) slurmSettings() *slurm.Conf {
	conf := new(slurm.Conf)
	conf.Set("ClusterName", clusterName)
	controllers := []string{b.hostAt(controllerHost)}
	if b.Config.BackupController {
		controllers = append(controllers, b.hostAt(backupHost))
	}
	conf.Set("SlurmctldHost", controllers...)
	conf.Set("SlurmUser", "slurm")
	conf.Set("AuthType", "auth/munge")
	conf.Set("StateSaveLocation", dataDir+"/controller")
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
	conf.Set("DefMemPerCPU", strconv.Itoa(b.defaultMemoryPerCPU())) // or each job takes a whole node's memory
	conf.Set("GresTypes", "gpu")
	conf.Set("SlurmdParameters", "config_overrides") // a node may declare more than the host has
	conf.Set("ReturnToService", "2")
	conf.Set("MaxNodeCount", strconv.Itoa(b.nodeCapacity()))
	conf.Set("TreeWidth", "65533") // no node relays messages; 22.05 needs that for dynamic nodes
	conf.Set("SchedulerParameters", "batch_sched_delay=0,bf_interval=1")
	if !b.Config.NoAccounting {
		conf.Set("AccountingStorageType", "accounting_storage/slurmdbd")
		conf.Set("AccountingStorageHost", accountingHost)
		conf.Set("AccountingStoreFlags", "job_comment")
	}
	if !b.version().AtLeast(23, 2) {
		conf.Set("PrivateData", "cloud") // which, for all its name, shows the powered-down nodes
	}
	b.setTimers(conf)
	b.acceptTokens(conf)
	b.setPowerSaving(conf)

	conf.Overlay(b.Config.Conf.Slurm)
	b.yieldToUser(conf)
	b.keepPowerSaving(conf)
	return conf
}

func (b *blueprint) hostAt(name string) string { return fmt.Sprintf("%s(%s)", name, b.Addresses[name]) }

// seconds stretches one of Slurm's timers for a slow engine.
func (b *blueprint) seconds(n int) string {
	return strconv.Itoa(int(math.Ceil(float64(n) * b.TimeScale)))
}

func (b *blueprint) setTimers(conf *slurm.Conf) {
	if b.TimeScale > 1 {
		conf.Set("MessageTimeout", strconv.Itoa(min(100, int(10*b.TimeScale)))) // Slurm warns above 100
		conf.Set("TCPTimeout", b.seconds(2))
		conf.Set("BatchStartTimeout", b.seconds(10))
	}
	if b.Config.StockTimers {
		return
	}
	// Below 6 s Slurm pings each second, and so asks a DOWN node to register every 20 s. A slow node is safe all the same:
	// each ping waits for MessageTimeout, which keeps its stock value.
	conf.Set("SlurmdTimeout", b.seconds(5))
	conf.Set("SlurmctldTimeout", b.seconds(10))
	conf.Set("KillWait", b.seconds(2))
	// Nothing wakes the scheduler when the hold on a requeued job ends.
	conf.Extend("SchedulerParameters", "sched_interval="+b.seconds(2))
	// A requeued job is held until its old credential has expired: 121 s by default.
	if b.version().AtLeast(25, 11) {
		// The controller goes on trying to end the old run for 10 s. On a node that is back sooner, that would hit the new run.
		conf.Extend("SchedulerParameters", "requeue_delay="+b.seconds(12))
	} else {
		conf.Set("AuthInfo", "cred_expire="+b.seconds(10))
	}
}

// yieldToUser drops the defaults that Slurm refuses beside one of the user's settings.
func (b *blueprint) yieldToUser(conf *slurm.Conf) {
	var users slurm.Conf
	users.Overlay(b.Config.Conf.Slurm)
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
func (b *blueprint) defaultMemoryPerCPU() int {
	least := int(GiB / MiB)
	for _, group := range b.Config.Nodes {
		least = min(least, int(group.Memory/MiB)/group.CPUs)
	}
	for _, kept := range b.Kept {
		least = min(least, int(kept.Hardware.Memory/MiB)/kept.Hardware.CPUs)
	}
	return max(least, 1)
}

func (b *blueprint) slurmConf() string {
	settings := b.slurmSettings()
	// The user's own node and partition lines come after the lab's, so that they can name its nodes.
	var last slurm.Conf
	for _, key := range []string{"NodeName", "NodeSet", "PartitionName", "DownNodes"} {
		last.Set(key, settings.Values(key)...)
		settings.Set(key)
	}
	return settings.Lines() + "\n" + b.nodeLines() + b.partitionLines() + b.idleLines() + last.Lines()
}

func (b *blueprint) nodeLines() string {
	var text strings.Builder
	for _, group := range b.Config.Nodes {
		names := group.hostNames()
		text.WriteString(b.linesOf(names[:group.Count], group, "static"))
		text.WriteString(b.linesOf(names[group.Count:], group, "dynamic"))
	}
	return text.String()
}

func nodeLine(names []string, group NodeGroup, kind string) string {
	if len(names) == 0 {
		return ""
	}
	line := nodeShape(group, group.Name, kind)
	if kind == "dynamic" {
		line.Set("State", "CLOUD")
	}
	return "NodeName=" + slurm.CompressHostList(names) + " " + line.Line() + "\n"
}

// nodeShape is the part of a NodeName line that describes the hardware.
func nodeShape(group NodeGroup, moreFeatures ...string) *slurm.Conf {
	line := new(slurm.Conf)
	line.Set("CPUs", strconv.Itoa(group.CPUs))
	line.Set("RealMemory", strconv.Itoa(int(group.Memory/MiB)))
	var gres, features []string
	for _, kind := range slices.Sorted(maps.Keys(group.GPUs)) {
		gres = append(gres, fmt.Sprintf("%s:%d", strings.TrimSuffix("gpu:"+kind, ":"), group.GPUs[kind]))
	}
	for _, feature := range slices.Concat(group.Features, []string{group.Type}, moreFeatures) {
		if !slices.Contains(features, feature) {
			features = append(features, feature)
		}
	}
	line.Extend("Gres", gres...)
	line.Extend("Features", features...)
	line.Overlay(group.Conf)
	return line
}

func (b *blueprint) partitionLines() string {
	var text strings.Builder
	for i, partition := range b.Config.Partitions {
		var names []string
		for _, group := range b.Config.Nodes {
			if slices.Contains(partition.Groups, group.Name) {
				names = append(names, group.hostNames()...)
			}
		}
		var line slurm.Conf
		line.Set("Nodes", slurm.CompressHostList(names))
		if i == 0 {
			line.Set("Default", "YES")
		}
		line.Overlay(partition.Conf)
		text.WriteString(b.admitAddedNodes(partition.Name, &line))
		fmt.Fprintf(&text, "PartitionName=%s %s\n", partition.Name, line.Line())
	}
	return text.String()
}

func (b *blueprint) cgroupConf() string {
	var conf slurm.Conf
	conf.Set("CgroupPlugin", "autodetect")
	conf.Set("IgnoreSystemd", "yes")
	conf.Set("ConstrainDevices", "yes")
	conf.Set("ConstrainRAMSpace", "yes")
	conf.Set("ConstrainSwapSpace", "yes") // or, on a host with swap, a job outgrows --mem and lives
	conf.Overlay(b.Config.Conf.Cgroup)
	return conf.Lines()
}

func (b *blueprint) acctGatherConf() string {
	var conf slurm.Conf
	conf.Overlay(b.Config.Conf.AcctGather)
	return conf.Lines()
}

func (b *blueprint) slurmdbdSettings() *slurm.Conf {
	conf := new(slurm.Conf)
	conf.Set("DbdHost", accountingHost)
	conf.Set("SlurmUser", "slurm")
	conf.Set("AuthType", "auth/munge")
	conf.Set("LogFile", "/var/log/slurm/slurmdbd.log")
	conf.Set("PidFile", "/run/slurmdbd/slurmdbd.pid")
	conf.Set("StorageType", "accounting_storage/mysql")
	conf.Set("StorageHost", "localhost")
	if b.TimeScale > 1 {
		conf.Set("MessageTimeout", b.slurmSettings().Get("MessageTimeout"))
	}
	b.acceptTokens(conf)
	conf.Overlay(b.Config.Conf.Slurmdbd)
	return conf
}

// gresConf is one node's gres.conf, or for the zero group the part that every container has.
func (b *blueprint) gresConf(group NodeGroup) string {
	var conf slurm.Conf
	conf.Overlay(b.Config.Conf.Gres)
	lines := slices.Clone(group.Gres)
	if lines == nil {
		first := 0
		for _, kind := range slices.Sorted(maps.Keys(group.GPUs)) {
			devices := make([]string, group.GPUs[kind])
			for i := range devices {
				devices[i] = fmt.Sprintf("/dev/tty%d", first+i)
			}
			first += len(devices)
			line := "Name=gpu"
			if kind != "" {
				line += " Type=" + kind
			}
			lines = append(lines, line+" File="+slurm.CompressHostList(devices))
		}
	}
	return conf.Lines() + strings.Join(append(lines, ""), "\n")
}

func (g GPUs) total() int {
	total := 0
	for _, count := range g {
		total += count
	}
	return total
}
