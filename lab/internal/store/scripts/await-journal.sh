# shellcheck shell=bash
# await-journal SIZE SECONDS: returns when the journal is no longer of that size, on a wake, or when the time is up.
. /usr/lib/slurmlab/common.sh
# The pipe is open before the size is read, so no word is missed.
[[ -p $DATA/wake ]] && exec 3<>"$DATA/wake" || exit
[[ $(stat -c %s "$DATA/events") != "$1" ]] || read -rt "$2" -u 3 || true
