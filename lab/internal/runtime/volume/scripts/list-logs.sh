# shellcheck shell=bash
# list-logs: prints the path of each log and each note of a death, then its size and time, each ended by a NUL.
. /usr/lib/slurmlab/common.sh
cd "$DATA" && find logs dead -ignore_readdir_race -maxdepth 2 -type f -printf '%p\0%s %T@\0'
