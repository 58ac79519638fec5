# shellcheck shell=bash
# read-log PATH OFFSET COUNT: prints a part of a file that list-logs named, and then a dot.
. /usr/lib/slurmlab/common.sh
[[ ! -e $DATA/$1 ]] || dd if="$DATA/$1" iflag=skip_bytes,count_bytes bs=64K status=none skip="$2" count="$3" && printf .
