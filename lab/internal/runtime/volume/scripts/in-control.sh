# shellcheck shell=bash
# in-control: asks this host's slurmctld for real work, under a slurm.conf that names no other to fall back on.
. /usr/lib/slurmlab/common.sh
conf=$RUN/alone.$$.conf
trap 'rm -f "$conf"' EXIT
{
	echo "SlurmctldHost=$HOSTNAME"
	grep -vi '^ *SlurmctldHost *=' /etc/slurm/slurm.conf
} >"$conf"
SLURM_CONF=$conf scontrol show partition
