# shellcheck shell=bash
# What the controller makes once for the whole lab. Keys are made here, so that no image or plan holds one.

# It may be killed at any line and run again: nothing uses the data before the last one.
make_lab_data() {
	mkdir -p "$DATA"/{keys,logs,ready,dead,controller,export,launches}
	# A new volume is the engine's user's.
	[[ -z ${KEEPS_CALLER-} ]] || chown 0:0 "$VOLUME" /home "${SHARED_FOLDERS[@]}"
	chmod 1777 "$DATA/export" "${SHARED_FOLDERS[@]}"
	(
		umask 077
		head -c 128 /dev/urandom >"$DATA/keys/munge.key"
		head -c 32 /dev/urandom >"$DATA/keys/jwt.key"
	)
	chown munge: "$DATA/keys/munge.key"
	[[ $(</etc/passwd) =~ munge:[^:]*:[0-9]+: ]] && echo "${BASH_REMATCH[0]}" >"$DATA/munge-owner"
	make_ssh_keys
	[[ -z ${CLOCK-} || ! -e $LIB/libclock.so ]] || "$LIB/clock" make # Without it, munged says what is missing.
	: >>"$DATA/events"
	[[ -p $DATA/wake ]] || mkfifo "$DATA/wake"
	chown slurm: "$DATA"/{keys/jwt.key,controller,events,wake}
	: >"$DATA/made"
}
