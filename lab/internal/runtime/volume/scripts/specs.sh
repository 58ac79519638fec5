# shellcheck shell=bash
# specs: for each launch's ID on its input, prints the spec and a NUL.
. /usr/lib/slurmlab/common.sh
while read -r id; do printf '%s\0' "$(<"$LAUNCHES/$id.json")"; done
