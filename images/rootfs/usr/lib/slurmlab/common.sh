# shellcheck shell=bash disable=SC2034
# Paths and helpers for every script in the lab. They use builtins where they can,
# because each new process is paid for once for every container.

LIB=/usr/lib/slurmlab
VOLUME=/var/lib/slurmlab # every container mounts it
PLAN=$VOLUME/plan        # what the lab should be, written from outside
DATA=$VOLUME/data        # what the lab has done; Reset empties it
HOST_PLAN=$PLAN/hosts/$HOSTNAME
LAUNCHES=$DATA/launches
LAUNCH_FILE=/etc/slurmlab/launch # the ID of a node's launch
RUN=/run/slurmlab
SERVICES=$RUN/services

# until_true COMMAND... tries it at each tick. A process for each pause would take a fifth of a core, and a lab's start has many waits.
until_true() {
	local ticks ticker
	"$@" && return
	exec {ticks}< <(tick)
	ticker=$!
	until "$@"; do read -ru "$ticks" _ || true; done
	exec {ticks}<&-
	# A daemon must not inherit it as a child.
	{ kill -KILL "$ticker" && wait "$ticker"; } 2>/dev/null || true
}

# tick prints a line every 10 ms while that is read. The pause is a timed read of a terminal that nobody writes.
# It needs a process of its own: bash 5.2 blocks random signals, for good, when the time is up before the read has begun.
tick() { while read -rt 0.01 || echo; do :; done <>/dev/ptmx 2>/dev/null; }

# listens PORT: reads the kernel's table, because Slurm logs an error for a probe that connects.
# The table costs a millisecond to read, so it is read when the count of sockets has changed, and on every 25th call.
sockets_seen='' listen_calls=0 listen_answer=1
listens() {
	local entry sockets
	{ read -r _ && read -r _ _ sockets _; } </proc/net/sockstat
	if [[ "$1 $sockets" != "$sockets_seen" ]] || ((++listen_calls % 25 == 0)); then
		sockets_seen="$1 $sockets" listen_answer=1
		printf -v entry ':%04X 0+:0000 0A' "$1"
		if [[ $(</proc/net/tcp) =~ $entry ]] || [[ -e /proc/net/tcp6 && $(</proc/net/tcp6) =~ $entry ]]; then
			listen_answer=0
		fi
	fi
	return "$listen_answer"
}

# journal KIND HOST [DETAIL]: one write, so that lines from several containers never mix.
journal() {
	local detail=${3-}
	printf '%s\t%s\t%s\t%s\n' "${EPOCHREALTIME/,/.}" "$1" "$2" "${detail//[$'\t\n']/ }" >>"${JOURNAL:-$DATA/events}"
}

# wake tells the autoscaler of the elastic groups to look now. Opened both ways, the pipe needs no reader.
wake() { [[ ! -p $DATA/wake ]] || echo 1<>"$DATA/wake"; }

# report_death NAME HOW LOG: leaves the note from which the lab explains a failure.
report_death() {
	{
		echo "$2"
		tail -n 200 "$3"
	} >"$DATA/dead/.$HOSTNAME.$1"
	mv "$DATA/dead/.$HOSTNAME.$1" "$DATA/dead/$HOSTNAME.$1"
	journal died "$HOSTNAME" "$1 $2"
}

# slurm_setting KEY prints its value in slurm.conf.
slurm_setting() { sed -nE "s/^\s*$1\s*=\s*\"?([^\"#[:space:]]*).*/\1/Ip" /etc/slurm/slurm.conf | tail -n 1; }

# load_host reads this container's settings: DAEMONS, ports and more.
load_host() {
	# shellcheck source=/dev/null
	. "$PLAN/common/settings" && . "$HOST_PLAN/settings"
}
