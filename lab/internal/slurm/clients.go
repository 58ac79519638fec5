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
