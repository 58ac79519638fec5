# shellcheck shell=bash
# wake: has the autoscaler look now.
. /usr/lib/slurmlab/common.sh
wake
