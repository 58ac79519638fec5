# shellcheck shell=bash
# accounts CLUSTER COLUMNS: prints the cluster's dump, a NUL, and those columns of each QOS.
set -e
folder=$(mktemp -d -p /run)
trap 'rm -r "$folder"' EXIT
# sacctmgr repeats each line of the dump on standard error.
sacctmgr dump "cluster=$1" "file=$folder/dump" &>"$folder/said" || ! tail -n 5 "$folder/said" >&2 || exit 1
cat "$folder/dump"
printf '\0'
sacctmgr --noheader --parsable2 show qos "format=$2"
