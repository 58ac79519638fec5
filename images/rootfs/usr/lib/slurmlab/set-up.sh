# shellcheck shell=bash
# What a node does before slurmd starts. A node whose group asks for none of it starts no process here.
. "$LIB/launch.sh"
LAUNCH=$(<"$LAUNCH_FILE")

is_pooled() { [[ $LAUNCH == "$POOL_LAUNCH" ]]; }
has_joined() { [[ -e $LAUNCHES/$LAUNCH.joined ]]; }

# give_up CAUSE LOG: the autoscaler deals with a launch of its own. Of any other, somebody is waiting to be told.
give_up() {
	local last_words
	: >asked
	if is_pooled && ! has_joined; then
		last_words=$(tail -n 1 "$2" | tr -d '\0')
		journal launch-failed "$HOSTNAME" "$LAUNCH $1${last_words:+: ${last_words:0:200}}"
		wake
	else
		report_death slurmd "could not start: $1" "$2"
	fi
	exit 1
}

# run_hook NAME [COMMAND...]: once for a launch.
run_hook() {
	local name=$1 log=/var/log/slurm/$1.log passed=$LAUNCHES/$LAUNCH.$1
	shift
	(($# > 0)) && [[ ! -e $passed ]] && ! has_joined || return 0
	(cd / && SLURMLAB_LAUNCH=$LAUNCH SLURMLAB_NODE=$HOSTNAME exec -- "$@") </dev/null >>"$log" 2>&1 ||
		give_up "the $name hook exited with code $?" "$log"
	: >"$passed"
}

make_mount_point() {
	[[ -d $1 ]] || { mkdir -p "$1" && echo "$1" >>"$MOUNT_POINTS"; }
}

mount_scratch() {
	((SCRATCH_BYTES > 0)) || return 0
	make_mount_point /scratch && mount -t tmpfs -o "size=$SCRATCH_BYTES,mode=1777" scratch /scratch
}

# Each of EXPORTS is "ro:FOLDER" or "rw:FOLDER".
mount_exports() {
	((${#EXPORTS[@]} > 0)) || return 0
	local entry
	make_mount_point /export && mount -t tmpfs -o mode=755,size=1m export /export || return
	for entry in "${EXPORTS[@]}"; do
		(umask 0 && mkdir -p "$DATA${entry#*:}") && mkdir -p "${entry#*:}" || return
	done
	mount -o remount,bind,ro /export || return
	for entry in "${EXPORTS[@]}"; do
		mount --bind "$DATA${entry#*:}" "${entry#*:}" && mount -o "remount,bind,${entry%%:*}" "${entry#*:}" || return
	done
	# This hides the rest, and keeps the path that login's /export resolves to good as a job's working folder.
	mount --rbind /export "$DATA/export"
}

mount_folders() {
	{ mount_scratch && mount_exports; } || give_up "its folders could not be mounted" /var/log/slurm/slurmd.stderr
}

# reports_boot says whether slurmd needs -b. Without it a container has the host's boot time, and a node that Slurm
# has powered up or rebooted never satisfies it. With it, a boot that Slurm did not expect can take the node down.
reports_boot() {
	if ! has_joined; then
		is_pooled && [[ $RESUMED == true ]]
	elif [[ -e $RUN/slurmd-started ]]; then
		# A restart of slurmd is no boot, but the last slurmd may have ended before it could report one.
		[[ -e $RUN/booted ]] && ! was_given_back && slurm_awaits_boot
	else
		: >"$RUN/booted"
		[[ $(slurm_setting ReturnToService) == 2 ]] || slurm_awaits_boot
	fi && : >"$RUN/booted"
}

# A node that Slurm has powered down since its launch must not pass for the next one.
was_given_back() { [[ $(grep -E $'\t(launched|power-down)\t'"$HOSTNAME"$'\t' "$DATA/events" | tail -n 1) == *$'\t'power-down$'\t'* ]]; }

# The limit is for a controller that is away, which must not keep a node from starting.
slurm_awaits_boot() { [[ $(timeout 5 scontrol show node "$HOSTNAME") =~ \ State=[A-Z_+]*(REBOOT_ISSUED|POWERING_UP) ]]; }

# join_cluster ends a launch's set-up.
join_cluster() {
	! has_joined || return 0
	: >"$LAUNCHES/$LAUNCH.joined"
	is_pooled || return 0
	journal joining "$HOSTNAME" "$LAUNCH"
	wake
}
