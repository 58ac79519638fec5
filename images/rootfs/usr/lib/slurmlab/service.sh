# shellcheck shell=bash
# The start of every daemon's run script. s6 runs it in the daemon's service folder.
set -eu
. /usr/lib/slurmlab/common.sh
load_host
DAEMON=${PWD##*/}

# A daemon reports a bad configuration on standard error, before it opens its log.
exec >"/var/log/slurm/$DAEMON.stderr" 2>&1
[[ -z ${CLOCK-} || -e $LIB/libclock.so ]] || { echo "fatal: this image lacks the clock: build it from a lab.yaml with clock: true" && exit 1; }

# exec_as USER COMMAND...
exec_as() { exec setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"; }

# Each daemon is held until the one before it listens: their own retries cost 1 to 5 s each.
after_munged() { until_true test -S /run/munge/munge.socket.2; }
after() { until_true test -e "$DATA/ready/$1"; }
has_listened() { [[ -e $DATA/ready/$1 || -e $DATA/ready/$1.listens ]]; }

# announce PORT [COMMAND...]: once this daemon first listens, runs COMMAND and lets the next daemon go.
# A mark stays until Reset, so that a daemon can restart while the one before it is down.
announce() {
	[[ ! -e $DATA/ready/$DAEMON ]] || return 0
	( (
		until_true listens_or_gone "$1"
		! is_gone || exit 0
		: >"$DATA/ready/$DAEMON.listens"
		if (($# > 1)) && ! "${@:2}" >"/var/log/slurm/${2##*/}.stderr" 2>&1; then
			report_death "${2##*/}" "failed" "/var/log/slurm/${2##*/}.stderr"
			exit 0
		fi
		is_gone || : >"$DATA/ready/$DAEMON"
	) &)
}

is_gone() { [[ ! -e /proc/$$ ]]; }
listens_or_gone() { is_gone || listens "$1"; }
