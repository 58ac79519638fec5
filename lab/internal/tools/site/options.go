package site

import (
	"cmp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Why a setting is not carried over.
const (
	whyHosts       = "the lab has its own hosts and ports"
	whyPaths       = "the lab has its own paths, logs and system users"
	whyAuth        = "the lab makes its own keys, and none is copied"
	whyDatabase    = "the lab has its own database"
	whyHardware    = "it needs the site's hardware or services"
	whyCgroups     = "the lab sets up cgroups to suit its containers"
	whyCores       = "a lab node declares more cores than the host has, so tasks cannot be bound to them"
	whyPower       = "the lab starts and stops its nodes itself"
	whyPlugins     = "the lab's image has only Debian's plugins"
	whyDefault     = "it is Slurm's default"
	whyOneTopology = "the lab keeps only the default topology"
	whyOutdated    = "Slurm has replaced it"
)

// An option is a key that some Slurm reads. It is kept unless it has a reason for removal.
type option struct {
	name         string
	since, until slurm.Version
	removal      string
}

// options holds the keys of one file or line, by their lower-case names.
type options map[string]option

func (o options) add(names string, template option) options {
	for name := range strings.FieldsSeq(names) {
		template.name = name
		o[strings.ToLower(name)] = template
	}
	return o
}

func (o options) keep(names string) options                   { return o.add(names, option{}) }
func (o options) since(r slurm.Version, names string) options { return o.add(names, option{since: r}) }
func (o options) until(r slurm.Version, names string) options { return o.add(names, option{until: r}) }
func (o options) drop(why, names string) options              { return o.add(names, option{removal: why}) }

func (o options) spelling(key string) string {
	if known, found := o[strings.ToLower(key)]; found {
		return known.name
	}
	return key
}

// admit reports whether the lab keeps a setting, and says why in the report if not.
func (d *draft) admit(s setting, table options) bool {
	known, found := table[strings.ToLower(s.Key)]
	switch {
	case known.removal != "":
		d.remove(s, known.removal)
	case !found || d.release < known.since || known.until != 0 && d.release > known.until:
		d.remove(s, lacks(d.release, "option"))
	case s.Value == "":
		d.remove(s, "it has no value")
	default:
		return true
	}
	return false
}

// Which release has which key was found by giving every key to each release's slurmd, and reading its complaints.
var (
	slurmOptions = options{}.
			keep(`AccountingStorageEnforce AccountingStorageTRES AccountingStoreFlags BatchStartTimeout BcastParameters
			AllowSpecResourcesUsage BurstBufferType MailProg
			CliFilterPlugins ClusterName CompleteWait DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode DependencyParameters
			DisableRootJobs EioTimeout EnforcePartLimits Epilog EpilogMsgTime EpilogSlurmctld FairShareDampeningFactor FirstJobId
			GresTypes GroupUpdateForce GroupUpdateTime HealthCheckInterval HealthCheckNodeState HealthCheckProgram InactiveLimit
			InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobFileAppend JobRequeue
			JobSubmitPlugins KillOnBadExit KillWait LaunchParameters Licenses MCSParameters MCSPlugin MailDomain MaxArraySize
			MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxStepCount MaxTasksPerNode MessageTimeout MinJobAge MpiDefault
			OverTimeLimit PreemptExemptTime PreemptMode PreemptType PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall
			PriorityFlags PriorityMaxAge PriorityParameters PriorityType PriorityUsageResetPeriod PriorityWeightAge
			PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS
			PriorityWeightTRES PrivateData Prolog PrologEpilogTimeout PrologFlags PrologSlurmctld PropagatePrioProcess
			PropagateResourceLimits PropagateResourceLimitsExcept ReconfigFlags RequeueExit RequeueExitHold ResvEpilog ResvOverRun
			ResvProlog ReturnToService SchedulerParameters SchedulerTimeSlice SchedulerType ScronParameters SelectType
			SelectTypeParameters SlurmctldParameters SlurmctldTimeout SlurmdTimeout SrunEpilog SrunProlog TCPTimeout TaskEpilog
			TaskProlog TopologyParam TrackWCKey UnkillableStepProgram UnkillableStepTimeout VSizeFactor WaitTime X11Parameters`).
		since(slurm.V2411, `DataParserParameters MaxBatchRequeue PreemptParameters`).
		since(slurm.V2605, `EpilogTimeout HealthCheckTimeout LicenseParameters PrologTimeout`).
		until(slurm.V2411, `GetEnvTimeout`).
		drop(whyHosts, `BackupAddr BackupController CommunicationParameters ControlAddr ControlMachine FederationParameters
			KeepAliveTime MaxNodeCount MpiParams RoutePlugin SlurmctldAddr SlurmctldHost SlurmctldPort SlurmctldPrimaryOffProg
			SlurmctldPrimaryOnProg SlurmdPort SrunPortRange TreeWidth MetricsParameters MetricsType`).
		drop(whyPaths, `BcastExclude CliFilterParameters DebugFlags LogTimeFormat PluginDir
			SlurmSchedLogFile SlurmSchedLogLevel SlurmUser SlurmctldDebug SlurmctldLogFile SlurmctldPidFile SlurmctldSyslogDebug
			SlurmdDebug SlurmdLogFile SlurmdPidFile SlurmdSpoolDir SlurmdSyslogDebug SlurmdUser StateSaveLocation TmpFS`).
		drop(whyAuth, `AuthAltParameters AuthAltTypes AuthInfo AuthType CertgenParameters CertgenType CertmgrParameters CertmgrType
			CredType CryptoType HashPlugin JobCredentialPrivateKey JobCredentialPublicCertificate MetricsAuthUsers
			SlurmctldHttpAuthParameters SlurmdHttpAuthParameters TLSParameters TLSType`).
		drop(whyDatabase, `AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost AccountingStorageLoc
			AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageType AccountingStorageUser
			DefaultStorageHost DefaultStorageLoc DefaultStoragePass DefaultStoragePort DefaultStorageType DefaultStorageUser
			JobCompHost JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompUser MaxDBDMsgs`).
		drop(whyHardware, `AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType
			AcctGatherNodeFreq AcctGatherProfileType BurstBufferParameters CpuFreqDef CpuFreqGovernors GpuFreqDef
			NodeFeaturesPlugins SwitchParameters SwitchType UsePAM`).
		drop(whyCgroups, `ProctrackType SlurmdParameters TaskPlugin`).
		drop(whyCores, `TaskPluginParam`).
		drop(whyPower, `RebootProgram ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout SuspendExcNodes SuspendExcParts
			SuspendExcStates SuspendProgram SuspendRate SuspendTime SuspendTimeout`).
		drop(whyPlugins, `HttpParserType LaunchType PlugStackConfig PrEpParameters PrEpPlugins PrioritySiteFactorParameters
			PrioritySiteFactorPlugin UrlParserType`).
		drop(whyOutdated, `AccountingStoreJobComment FastSchedule SallocDefaultCommand SbcastParameters`)

	// readShape takes the sizes, features and GRES before it asks this table.
	nodeOptions = options{}.
			keep(`Boards CoreSpecCount CoresPerSocket CPUs CPUSpecList Features Gres MemSpecLimit RealMemory Sockets SocketsPerBoard
			ThreadsPerCore TmpDisk TRESWeights Weight`).
		drop(whyHosts, `BcastAddr NodeAddr NodeHostname Port`).
		drop(whyCores, `CpuBind RestrictedCoresPerGPU`).
		drop(whyNodeState, `Reason State`).
		drop(whyHardware, `GresConf Parameters`).
		drop(whyPower, `SuspendTime`).
		drop(whyOneTopology, `Topology`)

	partitionOptions = options{}.
				keep(`AllocNodes AllowAccounts AllowGroups AllowQos Alternate DefaultTime DefCPUPerGPU DefMemPerCPU DefMemPerGPU
			DefMemPerNode DenyAccounts DenyQos DisableRootJobs ExclusiveUser GraceTime Hidden LLN MaxCPUsPerNode MaxMemPerCPU
			MaxMemPerNode MaxNodes MaxTime MinNodes OverSubscribe OverTimeLimit PreemptMode Priority PriorityJobFactor PriorityTier
			QOS ReqResv RootOnly SelectTypeParameters Shared State TRESBillingWeights`).
		since(slurm.V2411, `ExclusiveTopo MaxCPUsPerSocket`).
		since(slurm.V2605, `Exclusive`).
		drop(whyCores, `CpuBind`).
		drop(whyPower, `PowerDownOnIdle ResumeTimeout SuspendTime SuspendTimeout`).
		drop(whyOneTopology, `Topology`)

	cgroupOptions = options{}.
			keep(`AllowedRAMSpace AllowedSwapSpace ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace MaxRAMPercent
			MaxSwapPercent MinRAMSpace`).
		since(slurm.V2411, `SignalChildrenProcesses`).
		drop(whyCores, `ConstrainCores TaskAffinity`).
		drop(whyCgroups, `AllowedDevicesFile AllowedKmemSpace CgroupAutomount CgroupJobIdPaths CgroupMountpoint CgroupPlugin
			CgroupReleaseAgentDir CgroupSlice ConstrainKmemSpace EnableControllers EnableExtraControllers IgnoreSystemd
			IgnoreSystemdOnFailure MaxKmemPercent MemorySwappiness MinKmemSpace SystemdTimeout`)

	containerOptions = options{}.keep(`BasePath InitScript NodeName`).
				since(slurm.V2411, `CloneNSEpilog CloneNSEpilog_Wait CloneNSScript CloneNSScript_Wait Dirs EntireStepInNS Shared`)

	burstBufferOptions = options{}.
				keep(`AllowUsers DefaultPool DenyUsers Directive Flags Granularity OtherTimeout Pools StageInTimeout StageOutTimeout ValidateTimeout`).
				since(slurm.V2411, `PollInterval`).
				drop(whyHardware, `CreateBuffer DestroyBuffer GetSysState GetSysStatus StartStageIn StartStageOut StopStageIn StopStageOut`)

	// pluginOptions gives, for a key that names plugins, those that work in a lab.
	pluginOptions = map[string]options{
		"BurstBufferType":   options{}.keep(`lua`).drop(whyHardware, `cray datawarp`).drop(whyDefault, `none`),
		"CliFilterPlugins":  options{}.keep(`lua syslog user_defaults`),
		"JobAcctGatherType": options{}.keep(`cgroup linux`).drop("the lab always gathers jobs' usage", `none`),
		"JobSubmitPlugins":  options{}.keep(`all_partitions defaults logging lua partition pbs require_timelimit throttle`),
		"MCSPlugin":         options{}.keep(`account group user`).since(slurm.V2411, `label`).drop(whyDefault, `none`),
		"MpiDefault":        options{}.keep(`none pmi2`),
		"PreemptType":       options{}.keep(`partition_prio qos`).drop(whyDefault, `none`),
		"PriorityType":      options{}.keep(`basic multifactor`),
		"SchedulerType":     options{}.keep(`backfill builtin`),
		"SelectType":        options{}.keep(`cons_tres linear`),
	}

	// removedFlags gives, for a key that holds a list, the entries that a lab cannot have.
	removedFlags = map[string]options{
		"JobAcctGatherParams": options{}.drop(whyOutdated, `NoOverMemoryKill`),
		"LaunchParameters":    options{}.drop(whyHardware, `cray_net_exclusive lustre_no_flush mem_sort slurmstepd_memlock slurmstepd_memlock_all`),
		"PriorityFlags":       options{}.drop(whyOutdated, `TICKET_BASED`),
		"SchedulerParameters": options{}.drop(whyOutdated, `max_job_bf`),
		"SelectTypeParameters": options{}.drop(whyHardware, `NHC_ABSOLUTELY_NO NHC_NO NHC_NO_STEPS OTHER_CONS_RES OTHER_CONS_TRES`).
			drop(whyOutdated, `CR_ALLOCATE_FULL_SOCKET`),
		"SlurmctldParameters": options{}.drop(whyHosts, `cloud_dns cloud_reg_addrs enable_configless`).
			drop(whyPower, `idle_on_node_suspend power_save_interval power_save_min_interval reboot_from_controller`),
	}
)

// releaseOf takes "testing" for the newest release that the tables describe.
func releaseOf(version string) slurm.Version { return cmp.Or(slurm.VersionOf(version), slurm.V2605) }

func lacks(v slurm.Version, what string) string {
	return "Slurm " + v.Release() + " has no such " + what
}
