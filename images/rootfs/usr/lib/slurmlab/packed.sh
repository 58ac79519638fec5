# shellcheck shell=bash
# What a packed host installs itself. Its container installs the users, the host names and the common files.

install_own_files() {
	local path revision="$GENERATION $HOST_REVISION" installed=/etc/slurmlab/installed
	[[ ! -e $installed || $(<"$installed") != "$revision" ]] || return 0
	# In place, because gres.conf is a mount of this host's.
	[[ ! -s /etc/slurm/gres.conf ]] || : >/etc/slurm/gres.conf
	for path in "${HOST_FILES[@]}"; do
		[[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
		cp "$HOST_PLAN/root$path" "$path"
		[[ $path != */slurmdbd.conf ]] || { chown slurm: "$path" && chmod 600 "$path"; }
	done
	echo "$revision" >"$installed"
}
