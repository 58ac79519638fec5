# shellcheck shell=bash
# Brings this container's /etc in line with the plan.

INSTALLED=/etc/slurmlab/installed  # "GENERATION REVISION", then one path a line
ORIGINALS=/etc/slurmlab/originals  # what the image had at those paths
MADE_FOLDERS=/etc/slurmlab/folders # those that the image lacked on the way to them
OWN_GROUPS=/etc/slurmlab/groups    # the plan's Unix groups, as they were last installed

# Fixed addresses in /etc/hosts: asking DNS for a stopped container stalls for 20 s.
install_names() {
	local name uid gid rest homes=() engines_entry=''
	local -A is_user=() is_group=()
	[[ -z ${ROOT_SCRIPTS-} ]] || : >>"$VOLUME/root.log" # See sudoers.
	# Only the engine knows at which address the user's machine is.
	[[ -z ${ENGINES_HOST_NAME-} ]] || engines_entry=$'\n'$(grep -wF -m 1 "$ENGINES_HOST_NAME" /etc/hosts || true)
	printf '%s\n' "$(<"$PLAN/common/hosts")$engines_entry" >/etc/hosts
	# Podman has added the caller, with another home. Once the lab has a user with that ID, it adds none.
	[[ -z ${KEEPS_CALLER-} || -e $INSTALLED ]] || restore_users
	while IFS=: read -r name rest; do is_user[:$name]=1; done </etc/passwd
	while IFS=: read -r name rest; do is_group[:$name]=1; done </etc/group
	while IFS=: read -r name uid gid; do
		[[ -n ${is_user[:$name]-} ]] || echo "$name:*:$uid:$gid::/home/$name:/bin/bash" >>/etc/passwd
		[[ -n ${is_group[:$name]-} ]] || echo "$name:*:$gid:" >>/etc/group
		[[ $HOSTNAME != controller && ${WHOLE_LAB-} != true ]] || is_home "/home/$name" || homes+=("/home/$name:$uid:$gid")
	done <"$PLAN/common/users"
	((${#homes[@]} == 0)) || printf '%s\n' "${homes[@]}" | make_homes
	for name in "${FORMER_USERS[@]}"; do
		[[ -n ${is_user[:$name]-} ]] || continue
		remove_former_users /etc/passwd
		remove_former_users /etc/group
		break
	done
	[[ ! -e $PLAN/common/groups && ! -e $OWN_GROUPS ]] || "$LIB/install-groups" /etc "$PLAN/common/groups" "$OWN_GROUPS"
	[[ -z ${CONTAINERS-} ]] || { . "$LIB/job-containers.sh" && install_container_users; }
}

# Reads lines of "FOLDER:UID:GID". Debian always has perl, and chown would cost a process for each owner.
# The user also gets the folders that the engine made on its way to a mount, such as ~/.cache for Poetry's environment.
make_homes() {
	LC_ALL=C perl -F: -lane '
		BEGIN { open my $table, "<", "/proc/self/mountinfo"; %mounts = map { (split " ")[4] =~ s/\\(\d{3})/chr oct $1/ger => 1 } <$table> }
		mkdir $F[0]; -d $F[0] && chmod(0755, $F[0]) && chown($F[1], $F[2], $F[0]) or die "cannot make $F[0]: $!\n";
		for my $mount (grep { index($_, "$F[0]/") == 0 } keys %mounts) {
			my $way = $F[0];
			for my $step (split m{/}, substr $mount, 1 + length $way) { last if $mounts{ $way .= "/$step" } || -l $way; chown $F[1], $F[2], $way }
		}'
}

# remove_former_users FILE: only the lab's own entries, which have * for a password.
remove_former_users() {
	local name line
	local -A is_former=()
	for name in "${FORMER_USERS[@]}"; do is_former[:$name]=1; done
	cp -p "$1" "$1.$$"
	while IFS= read -r line || [[ -n $line ]]; do
		name=${line%%:*}
		[[ -n ${is_former[:$name]-} && $line == "$name:*:"* ]] || printf '%s\n' "$line"
	done <"$1" >"$1.$$"
	mv -f "$1.$$" "$1"
}

# Not the folder that the engine makes, as root, on its way to a folder of the host further down.
is_home() { [[ -d $1 && ! -O $1 ]] || { [[ -d $1 ]] && mountpoint -q "$1"; }; }

# Files are copied once for each revision, so that a test's own edits survive a restart.
install_files() {
	local revision="$GENERATION $COMMON_REVISION$HOST_REVISION" installed=() paths=() entry path source
	[[ ! -e $INSTALLED ]] || mapfile -t installed <"$INSTALLED"
	[[ ${installed[0]-} != "$revision" ]] || return 0
	if [[ -d $DATA/released-plan ]] && "$LIB/released-files" update "${installed[0]-}"; then
		printf '%s\n' "$revision" "${COMMON_FILES[@]}" "${HOST_FILES[@]}" >"$INSTALLED"
		return
	fi

	make_room "${COMMON_FILES[@]}" "${HOST_FILES[@]}"

	# Each entry is "source:path". The few that lie outside /etc/slurm are placed one by one.
	for entry in "${COMMON_FILES[@]/#/$PLAN/common/root:}" "${HOST_FILES[@]/#/$HOST_PLAN/root:}"; do
		path=${entry#*:} source=${entry%%:*}${entry#*:}
		paths+=("$path")
		[[ $path != /etc/slurm/* ]] || continue
		if [[ -e $path ]] && ! is_among "$path" "${installed[@]}"; then
			mkdir -p "$ORIGINALS${path%/*}"
			cp -a "$path" "$ORIGINALS$path"
		fi
		make_folder "${path%/*}"
		cp --remove-destination "$source" "$path"
	done
	local sources=("$PLAN/common/root/etc/slurm/.")
	[[ ! -d $HOST_PLAN/root/etc/slurm ]] || sources+=("$HOST_PLAN/root/etc/slurm/.")
	cp -R --remove-destination "${sources[@]}" /etc/slurm/
	if [[ -e /etc/slurm/slurmdbd.conf ]]; then
		chown slurm: /etc/slurm/slurmdbd.conf
		chmod 600 /etc/slurm/slurmdbd.conf
	fi

	for path in "${installed[@]:1}"; do
		is_among "$path" "${paths[@]}" || uninstall_file "$path"
	done
	printf '%s\n' "$revision" "${paths[@]}" >"$INSTALLED"
}

# make_room PATH...: uninstalls each file that is now to be a folder, or whose folder is now to be a file.
make_room() {
	local i old wanted folder
	printf -v wanted '\n%s' "$@"
	for i in "${!installed[@]}"; do
		old=${installed[i]} folder=${installed[i]}
		((i > 0)) || continue
		while folder=${folder%/*} && [[ -n $folder && $wanted$'\n' != *$'\n'"$folder"$'\n'* ]]; do :; done
		[[ -n $folder || $wanted == *$'\n'"$old"/* ]] || continue
		uninstall_file "$old"
		unset 'installed[i]'
		[[ ! -d $folder ]] || find "$folder" -type d -empty -delete
	done
}

# After a Reset: puts back what the image had.
forget_earlier_generation() {
	local installed path writable folders=(/etc/slurm) kept=("${SHARED_FOLDERS[@]}")
	[[ -e $INSTALLED ]] || return 0
	mapfile -t installed <"$INSTALLED"
	[[ ${installed[0]%% *} != "$GENERATION" ]] || return 0
	for path in "${installed[@]:1}"; do
		[[ $path == /etc/slurm/* ]] || uninstall_file "$path"
	done
	mapfile -t writable </etc/slurmlab/writable
	# The engine follows the image's links on its way to a mount point.
	[[ -z ${HOST_FOLDERS-} ]] || mapfile -d '' -O "${#kept[@]}" kept < <(realpath -mz -- "${HOST_FOLDERS[@]}")
	for path in /tmp /var/tmp "${writable[@]}"; do
		is_within "$path" "${kept[@]}" || folders+=("$path")
	done
	. "$LIB/wipe.sh"
	wipe_contents "${folders[@]}"
	tar -x -P -f /etc/slurmlab/writable.tar --anchored --no-wildcards "${kept[@]/#/--exclude=}"
	restore_users
	echo "$GENERATION" >"$INSTALLED"
}

restore_users() {
	local file
	for file in passwd group; do
		printf '%s\n' "$(<"/etc/slurmlab/$file")" >"/etc/$file"
	done
	[[ ! -e $OWN_GROUPS ]] || rm "$OWN_GROUPS"
}

make_folder() {
	[[ -n $1 && ! -d $1 ]] || return 0
	make_folder "${1%/*}"
	mkdir -p "$1"
	echo "$1" >>"$MADE_FOLDERS"
}

uninstall_file() {
	local folder=${1%/*} made=()
	# avoid-profiles may have given it another name.
	[[ ! -L $1 || $(readlink "$1") != ".${1##*/}".+([0-9]) ]] || rm -f "$folder/$(readlink "$1")"
	if [[ -e $ORIGINALS$1 ]]; then mv -f "$ORIGINALS$1" "$1"; else rm -f "$1"; fi
	[[ ! -e $MADE_FOLDERS ]] || mapfile -t made <"$MADE_FOLDERS"
	while is_among "$folder" "${made[@]}" && rmdir "$folder" 2>/dev/null; do folder=${folder%/*}; done
}

# Under an engine's own AppArmor profile, a program gets no other.
avoid_profiles() {
	local label=''
	{ read -r label </proc/self/attr/current; } 2>/dev/null || true
	[[ $label != @(unconfined|*'(unconfined)') ]] || "$LIB/avoid-profiles"
}

is_within() {
	local path=$1 folder
	shift
	for folder; do [[ $path/ != "$folder"/* ]] || return 0; done
	return 1
}

is_among() {
	local wanted=$1 each
	shift
	for each; do [[ $each != "$wanted" ]] || return 0; done
	return 1
}
