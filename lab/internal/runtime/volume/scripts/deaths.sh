# shellcheck shell=bash
# deaths: for each note on a dead daemon, prints its name, a newline, the note and a NUL.
. /usr/lib/slurmlab/common.sh
shopt -s nullglob
for note in "$DATA"/dead/*; do printf '%s\n%s\0' "${note##*/}" "$(<"$note")"; done
