# shellcheck shell=bash
# Gives a node a cgroup tree that slurmd may write: the container's own subtree, and nothing above it.

CGROUPS=/sys/fs/cgroup

# Compose 1.29 cannot ask the engine for a private namespace, so the node may have to make one.
in_own_cgroup_namespace() {
	local path
	while IFS=: read -r _ _ path; do
		[[ $path == / || $path == /init.scope ]] || return 1
	done </proc/self/cgroup
}

take_over_cgroups() {
	if [[ ! -e $CGROUPS/cgroup.controllers ]]; then
		# "bind" changes these mounts alone, and not the host's hierarchies behind them.
		mount --all --types cgroup --options remount,bind,rw
		return
	fi
	# A new mount, because the engine's is read-only and may show the host's tree. Reset finds this done.
	if [[ ! -d $CGROUPS/init.scope ]]; then
		umount "$CGROUPS"
		mount -t cgroup2 -o nosuid,nodev,noexec cgroup2 "$CGROUPS"
	fi
	local available enable='' controller attempt pid
	read -ra available <"$CGROUPS/cgroup.controllers" || true
	# Slurm finds its root by taking init.scope off PID 1's cgroup.
	if [[ " ${available[*]} " != *" cpu "*"memory "* ]] || ! mkdir -p "$CGROUPS/init.scope" "$CGROUPS/system.slice"; then
		echo "slurmd needs a cgroup that it may write, with the controllers cpu and memory; this container's has: ${available[*]:-none}" >&2
		echo "A rootless engine must run in a systemd user session, with Delegate=cpu cpuset io memory pids for user@.service" >&2
		return 1
	fi
	for controller in "${available[@]}"; do enable+="+$controller "; done
	# Only a cgroup with no process can hand controllers down, and an exec may arrive in it at any moment.
	for ((attempt = 0; attempt < 100; attempt++)); do
		while read -r pid; do
			{ echo "$pid" >"$CGROUPS/init.scope/cgroup.procs"; } 2>/dev/null || true
		done <"$CGROUPS/cgroup.procs"
		{ echo "$enable" >"$CGROUPS/cgroup.subtree_control"; } 2>/dev/null && break
	done
	if [[ -z $(<"$CGROUPS/cgroup.subtree_control") ]]; then
		echo "cannot hand cgroup controllers down to Slurm; the engine gives this container: ${available[*]:-none}" >&2
		return 1
	fi
	echo "$enable" >"$CGROUPS/system.slice/cgroup.subtree_control"
}

# The slurmd of 24.11 moves every process of its cgroup a level down, and leaves that cgroup unfit for any other.
# So the caller, which is about to become slurmd, gets a new one of its own, as from systemd.
start_as_service() {
	local own=$CGROUPS/system.slice/slurmd.$SRANDOM.service
	[[ -e $CGROUPS/cgroup.controllers && $(</usr/share/slurmlab/slurm-version) == 24.11.* ]] || return 0
	# That of an earlier slurmd stays for as long as one of its prologs runs.
	find "$CGROUPS"/system.slice/slurmd.*.service -depth -type d -delete 2>/dev/null || true
	mkdir "$own"
	echo $$ >"$own/cgroup.procs"
	# Without this it moves on to one with a fixed name, and dies there of "scontrol reconfigure".
	export INVOCATION_ID=slurmlab
}
