# shellcheck shell=bash
# no-controller: does, on a node, what the controller would do to let slurmd start.
set -e
. /usr/lib/slurmlab/common.sh
. "$LIB/first-start.sh"
make_ssh_keys() { :; }
load_host
[[ -z ${CLOCK-} ]] || . "$LIB/clock.sh"
make_lab_data
: >"$DATA/ready/slurmctld"
