# shellcheck shell=bash
# rest SIZE SECONDS: sleeps that long. A wake cuts it short, as does a journal that is no longer of that size.
. /usr/lib/slurmlab/common.sh
# The pipe is open before the size is read, so no word is missed.
[[ -p $DATA/wake ]] && exec 3<>"$DATA/wake" || exit
[[ $(stat -c %s "$DATA/events") != "$1" ]] || read -rt "$2" -u 3 || (($? > 128))
