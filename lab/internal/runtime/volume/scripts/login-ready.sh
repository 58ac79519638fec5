# shellcheck shell=bash
# Succeeds when this host can submit jobs.
. /usr/lib/slurmlab/common.sh
test -S /run/munge/munge.socket.2 && test -e "$DATA/ready/slurmctld" && scontrol ping
