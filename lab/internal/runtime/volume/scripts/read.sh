# shellcheck shell=bash
# read STAMP [journal]: prints, each ended by a NUL: a stamp of lab.json; that file, unless it has the given stamp;
# the first line of the note on an unfinished change; and on request the time, the launches' journal and the lab's.
. /usr/lib/slurmlab/common.sh
set -e
# Not cat, which may enlarge its pipe: the session of an older image then loses output.
copy() { dd if="$1" bs=64K status=none; }
# For a moment, Reset has removed the old plan and not yet put the next in its place.
until stamp=$(stat -c '%i %s %y' "$PLAN/common/lab.json" 2>/dev/null); do
	[[ -d $VOLUME/next ]] || stat "$PLAN/common/lab.json" >/dev/null
done
printf '%s\0' "$stamp"
[[ $stamp == "$1" ]] || copy "$PLAN/common/lab.json"
unfinished=
{ IFS= read -r unfinished <"$VOLUME/unfinished"; } 2>/dev/null || true
printf '\0%s\0' "$unfinished"
[[ -n ${2-} ]] || exit 0
printf '%s\0' "${EPOCHREALTIME//[.,]/}"
[[ ! -e $LAUNCHES/events ]] || printf '%s\n' "$(<"$LAUNCHES/events")"
printf '\0'
copy "$DATA/events"
