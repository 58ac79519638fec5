package slurm

// Clients lists the commands that Slurm gives a login node.
func Clients() []string {
	return []string{
		"sacct", "sacctmgr", "salloc", "sattach", "sbatch", "sbcast", "scancel", "scontrol",
		"sdiag", "sinfo", "sprio", "squeue", "sreport", "srun", "sshare", "sstat", "strigger",
	}
}

// Programs lists Clients, and all else for users that the image's Slurm has in some version.
func Programs() []string {
	return append(Clients(), "scrontab", "scrun", "sh5util", "swait",
		"generate_pbs_nodefile", "mpiexec.slurm", "pbsnodes", "qalter", "qdel", "qhold", "qrerun", "qrls", "qstat", "qsub")
}

// OptionalPrograms lists the clients that come with further packages of Slurm's.
func OptionalPrograms() []string {
	return []string{"bjobs", "bkill", "bsub", "lsid", "seff", "sgather", "sjobexitmod", "sjstat", "smail", "smap", "sview"}
}

// SbatchValueOptions names the options for a job that need a value, in any supported version.
const SbatchValueOptions = `A B C D F G J L N S a b c d e i m n o p q t w x
	account acctg-freq array batch bb bbf begin chdir cluster-constraint comment constraint container container-id container-type
	context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution error exclude
	export export-file extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags
	hint input job-name kill-on-invalid-dep licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mem-update
	mincpus network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres
	open-mode output partition power prefer priority profile qos reservation resources segment signal sockets-per-node switches
	tasks-per-node thread-spec threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap`
