package slurm

// Clients lists the commands that Slurm gives a login node.
func Clients() []string {
	return []string{
		"sacct", "sacctmgr", "salloc", "sattach", "sbatch", "sbcast", "scancel", "scontrol",
		"sdiag", "sinfo", "sprio", "squeue", "sreport", "srun", "sshare", "sstat", "strigger",
	}
}
