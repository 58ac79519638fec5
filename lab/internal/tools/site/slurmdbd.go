package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const slurmdbdFile = "slurmdbd.conf"

var slurmdbdOptions = options{}.
	keep(`ArchiveEvents ArchiveJobs ArchiveResvs ArchiveSteps ArchiveSuspend ArchiveTXN ArchiveUsage MaxQueryTimeRange Parameters PrivateData
		PurgeEventAfter PurgeJobAfter PurgeResvAfter PurgeStepAfter PurgeSuspendAfter PurgeTXNAfter PurgeUsageAfter TrackSlurmctldDown TrackWCKey`).
	since(slurm.V2411, `AllowNoDefAcct AllResourcesAbsolute DisableCoordDBD`).
	since(slurm.V2605, `ArchiveJobEnv ArchiveJobScript DisableArchiveCommands DisableRollups MaxPurgeLimit PurgeJobEnvAfter PurgeJobScriptAfter`).
	drop(whyHosts, `CommunicationParameters DbdAddr DbdBackupHost DbdHost DbdPort MessageTimeout TCPTimeout`).
	drop(whyPaths, `ArchiveDir ArchiveScript DebugFlags DebugLevel DebugLevelSyslog LogFile LogTimeFormat PidFile PluginDir SlurmUser`).
	drop(whyAuth, `AuthAltParameters AuthAltTypes AuthInfo AuthType HashPlugin TLSParameters TLSType`).
	drop(whyDatabase, `CommitDelay StorageBackupHost StorageHost StorageLoc StorageParameters StoragePass StoragePassScript StoragePort StorageType StorageUser`).
	drop("it acts when a cluster is added, and the dump has the result", `DefaultQOS`)

// importSlurmdbdConf takes the policy. The file has a password, any part of which may pass for a key or a mistake,
// so the report and the errors get no text of the file but the values that the lab keeps.
func (set *settings) importSlurmdbdConf() {
	if set.Config.NoAccounting || !set.folder.Has(slurmdbdFile) {
		return
	}
	lines, err := set.folder.ReadConf(slurmdbdFile, func(Place, string, string) {})
	if err != nil {
		// Only its owner may read it, so this is usual in an import of /etc/slurm itself.
		set.report(Place{File: slurmdbdFile}, "took none of its settings", "it cannot be read, or a line is not Key=Value: put a copy in the folder, with no password")
		return
	}
	set.Config.Conf.Slurmdbd = lab.Settings{}
	for _, s := range slices.Concat(lines...) {
		switch known, isKnown := slurmdbdOptions[strings.ToLower(s.Key)]; {
		case !isKnown:
			set.report(s.At, "removed a setting", lacks(set.release, "option"))
		case known.removal != "":
			set.report(s.At, "removed "+known.name, known.removal)
		case set.admit(s, slurmdbdOptions):
			set.Config.Conf.Slurmdbd[known.name] = []string{strings.ReplaceAll(s.Value, `"`, "")}
		}
	}
}
