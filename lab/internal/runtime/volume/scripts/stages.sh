# shellcheck shell=bash
# stages: comes before copy-in and copy-out, and clears what killed copies left. A stage is locked while its copy lives.
# Its link "beside" leads to the folder that has the copy's draft.
discard() {
	for each in "$1/beside/.${1##*/}" "$1"; do chmod -R u+rwX -- "$each"; rm -rf -- "$each"; done
} 2>/dev/null
# Until descriptor 8 is closed, no other copy makes a stage or looks for one.
exec 8</tmp && flock -w 60 8 || exit
for left in /tmp/slurmlab-cp.??????????; do
	[[ -d $left ]] && flock -n "$left/" true 2>/dev/null && discard "$left"
done
