# shellcheck shell=bash
# Puts every process of the container on the lab's clock, in a lab that has one.
# An image that lacks libfaketime is left for the service munged to report.

FAKETIME_LIBRARY=$LIB/libfaketime.so

# Once for each container. /etc/ld.so.preload also reaches what starts with no environment, such as a prolog.
install_clock() {
	local library settings=(FAKETIME_NO_CACHE=1 NO_FAKE_STAT=1 "FAKETIME_TIMESTAMP_FILE=$DATA/clock/offset")
	# Not the MT library, whose lock a fork can leave held for ever.
	library=$(compgen -G '/usr/lib/*/faketime/libfaketime.so.1') || return 0
	# The library shares a semaphore with a process's children, and hangs or exits in one that has changed its user.
	# Only the newest version can be told not to, and only by a variable. With a name that no semaphore can have, all do without.
	LC_ALL=C perl -0777 -pe 's{/faketime_sem_%ld}{/faketime/sem_%ld}g' "$library" >"$FAKETIME_LIBRARY"
	# With a real monotonic clock, Python cannot sleep under the versions that lack this variable.
	! grep -q FAKETIME_DISABLE_SHM "$library" || settings+=(FAKETIME_DONT_FAKE_MONOTONIC=1)
	printf '%s\n' "${settings[@]}" >/etc/faketime.env # for Command.pm
	ln -sf "$DATA/clock/offset" /etc/faketimerc
	echo "$FAKETIME_LIBRARY" >>/etc/ld.so.preload
}

# Before any of Slurm's daemons starts. While the file is missing, each look at the time sets errno, which slurmctld takes for a failure.
make_clock() {
	install -d -m 1777 "$DATA/clock/sleepers"
	[[ -e $DATA/clock/offset ]] || "$LIB/clock" jump 0 >/dev/null
}

has_clock() { [[ -e /etc/ld.so.preload && $(</etc/ld.so.preload) == *"$FAKETIME_LIBRARY"* ]]; }

# join_clock COMMAND...: starts the caller again as that command, unless it is on the clock already.
join_clock() {
	local settings
	has_clock || install_clock
	has_clock || return 0
	mapfile -t settings </etc/faketime.env
	export "${settings[@]}" FAKETIME_DONT_FAKE_MONOTONIC=1
	[[ $(</proc/self/maps) == *"$FAKETIME_LIBRARY"* ]] || exec "$@"
}

# time_daemon sets up the daemon that the caller is about to become.
time_daemon() {
	has_clock || { echo "fatal: this image lacks libfaketime: build it from a lab.yaml with clock: true" && exit 1; }
	case $DAEMON in
	# On real time, no credential expires on its way, and no login times out.
	munged | mariadb | sshd)
		export FAKETIME=+0
		unset FAKETIME_NO_CACHE
		;;
	slurmctld)
		unset NO_FAKE_STAT # It compares the time of its state file with its own.
		# A jump wakes no thread, so each looks at the time this often. Not in a backup, which needs its waits to hand back control.
		[[ $HOSTNAME != controller ]] || export FAKETIME_WAIT_MS=50
		;;
	esac
}
