# shellcheck shell=bash
# place-gpus: gives this node the devices and the gres.conf of its plan.
. /usr/lib/slurmlab/common.sh
. /usr/lib/slurmlab/gpus.sh
"$LIB/sync" files && load_host && place_gpus
