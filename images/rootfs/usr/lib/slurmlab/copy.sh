# shellcheck shell=bash disable=SC2154 # call sets $verb.
# The two ends of "slurmlab cp". Each first clears what killed copies left. A stage is locked while its copy lives.
# Its link "beside" leads to the folder that has the copy's draft.
discard() {
	for each in "$1/beside/.${1##*/}" "$1"; do chmod -R u+rwX -- "$each"; rm -rf -- "$each"; done
} 2>/dev/null
# Until descriptor 8 is closed, no other copy makes a stage or looks for one.
exec 8</tmp && flock -w 60 8 || exit
for left in /tmp/slurmlab-cp.??????????; do
	[[ -d $left ]] && flock -n "$left/" true 2>/dev/null && discard "$left"
done

# copy-out PATH: writes a file or folder as a tar archive whose members begin with "item". PATH itself may be a link.
if [[ $verb == copy-out ]]; then
	exec 8<&-
	source=$(realpath -e -- "$1" 2>&1) || { echo "${source##*: }" >&2 && exit 1; }
	if [[ -d $source ]]; then folder=$source name=. rename='s,^\.,item,S'; else folder=${source%/*}/ name=${source##*/} rename='s,.*,item,S'; fi
	tar --create --format=posix --hard-dereference --no-unquote --warning=no-file-changed --transform="$rename" --directory="$folder" --add-file="$name"
	# 1 is for a file that changed meanwhile, as a log does.
	(($? <= 1))
	exit
fi

# copy-in TARGET NAME: puts "item" from a tar archive at TARGET, or at NAME in it if that is a folder.
# It touches nothing there until it has the archive's last member, "whole".
fail() { echo "$1" >&2 && exit 1; }
shopt -s dotglob nullglob
target=$1
[[ ! -d $target || $2 == . ]] || target=${target%/}/$2
parent=$(dirname -- "$target")
[[ -d $parent ]] || fail "there is no folder $parent"
[[ -e $target || -w $parent ]] || fail "$parent: Permission denied"
stage=$(mktemp -d /tmp/slurmlab-cp.XXXXXXXXXX) || exit
trap 'discard "$stage"' EXIT
exec 9<"$stage" && flock 9 && exec 8<&- || exit
tar --extract --same-permissions --no-same-owner --warning=no-timestamp --directory="$stage" || exit
[[ -e $stage/whole ]] || fail "the copy was cut short"
[[ $target != */ || -d $stage/item ]] || fail "there is no folder $target"
# A shared folder is the user's own machine, where nothing of theirs is replaced.
load_host
if [[ -n ${HOST_FOLDERS-} && -e $target ]]; then
	while IFS= read -rd '' name; do
		place=$target${name:+/$name}
		if [[ ! -e $place && ! -L $place ]] || cmp -s -- "$stage/item${name:+/$name}" "$place"; then continue; fi
		for folder in "${HOST_FOLDERS[@]}"; do
			folder=$(realpath -m -- "$folder")
			[[ $(realpath -m -- "$place")/ != "$folder"/* && $(realpath -m -- "${place%/*}")/ != "$folder"/* ]] ||
				fail "$place is in the way, in a folder of your machine. Nothing was written: move it away, or name another place"
		done
	done < <(find "$stage/item" ! -type d -printf '%P\0')
fi
copy=(cp -R --force "--preserve=mode,timestamps")
if [[ -d $target && ! -d $stage/item ]]; then
	fail "$target is a folder, and a file cannot replace it"
elif [[ -e $target && ! -d $target && -d $stage/item ]]; then
	fail "$target is a file, and a folder cannot replace it"
elif [[ -d $target && $2 == . ]]; then
	entries=("$stage"/item/*)
	((${#entries[@]} == 0)) || printf '%s\0' "${entries[@]}" | xargs -0 "${copy[@]}" -t "$target"
elif [[ -e $target || -L $target ]]; then
	[[ -f $target || -d $target ]] || fail "$target is neither a file nor a folder"
	"${copy[@]}" -T -- "$stage/item" "$(realpath -- "$target")"
else
	# Whole or not at all: the next copy would go into half a folder, and not over it.
	draft=$parent/.${stage##*/}
	ln -s -- "$(realpath -- "$parent")" "$stage/beside" && "${copy[@]}" -T -- "$stage/item" "$draft" && mv -T -- "$draft" "$target"
fi
