# shellcheck shell=bash
# How Reset deletes: never in a mount below what it was asked to remove, which may be a folder of the user's machine.
# The kernel's table says where those are. find -xdev would enter one of the same file system,
# and the plan would miss one whose parent has been renamed.

# wipe PATH...: removes these, but for mounts and the folders on the way to them.
wipe() {
	local -A is_mount=() leads_to_mount=()
	read_mounts
	remove_around_mounts "$@"
}

# wipe_contents FOLDER...: wipes what is in these, which may be mounts themselves.
wipe_contents() {
	local -A is_mount=() leads_to_mount=()
	local folder plain=() here=$PWD
	read_mounts
	for folder; do
		# The table has paths with no links in them.
		if [[ -L $folder ]] || ! cd -P "$folder" 2>/dev/null; then continue; fi
		if [[ -n ${leads_to_mount[$PWD]-} ]]; then empty_around_mounts "$PWD"; else plain+=("$PWD"); fi
	done
	cd "$here" || cd / || return
	((${#plain[@]} == 0)) || find "${plain[@]}" -mindepth 1 -delete 2>/dev/null || true
}

read_mounts() {
	local target
	while read -r _ _ _ _ target _; do
		printf -v target '%b' "${target//\\/\\0}"
		is_mount[$target]=1
		while target=${target%/*} && [[ -n $target ]]; do leads_to_mount[$target]=1; done
	done <<<"$(</proc/self/mountinfo)"
}

remove_around_mounts() {
	local path from doomed=()
	for path; do
		if [[ -n ${is_mount[$path]-} ]]; then
			continue
		elif [[ -n ${leads_to_mount[$path]-} ]]; then
			# As the engine made it.
			chown 0:0 "$path" && chmod 00755 "$path"
			empty_around_mounts "$path"
		else
			doomed+=("$path")
		fi
	done
	for ((from = 0; from < ${#doomed[@]}; from += 200)); do rm -rf -- "${doomed[@]:from:200}" || true; done
}

empty_around_mounts() {
	local entries
	mapfile -d '' entries < <(find "$1" -mindepth 1 -maxdepth 1 -print0)
	remove_around_mounts "${entries[@]}"
}
