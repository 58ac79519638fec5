# shellcheck shell=bash
# forget HOST...: removes the plans of hosts that are gone, and the notes on their dead daemons.
. /usr/lib/slurmlab/common.sh
for host; do rm -rf "${PLAN:?}/hosts/$host" "$DATA/dead/$host".*; done
