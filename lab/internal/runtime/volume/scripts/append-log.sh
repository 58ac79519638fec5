# shellcheck shell=bash
# append-log PATH: adds its input to a log, whose path starts at the folder of all logs.
. /usr/lib/slurmlab/common.sh
exec cat >>"$DATA/logs/$1"
