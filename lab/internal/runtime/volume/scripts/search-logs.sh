# shellcheck shell=bash
# search-logs GLOB PATTERN: prints the last few lines that match in the logs of all hosts, in order of time.
. /usr/lib/slurmlab/common.sh
# shellcheck disable=SC2086 # a glob
cd "$DATA/logs" && grep -asHE -e "$2" -- */$1 | sort -s -t: -k2,4 | tail -n 8 | cut -c-200 | sed 's|/[^:]*:|: |'
