# shellcheck shell=bash
# FOLDER... -- COMMAND...: notes the folders under this session's ID, which Slurm keeps as a job's AllocSID, and runs the command.
stat=$(</proc/$$/stat)
read -r _ _ _ session _ <<<"${stat##*) }"
while [[ $1 != -- ]]; do
	/bin/ln -sfn -- "$1" "/dev/shm/slurmlab-unshared.$session.$#" 2>/dev/null
	shift
done
shift
exec "$@"
