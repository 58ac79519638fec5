#!/bin/bash
# both-ways.sh PART: runs on this machine with host commands, and on the lab's login host. The two outputs must be the same.
# The working folder is shared, and $away is not. No job's ID and no time is printed.
# shellcheck disable=SC2016,SC2317,SC2329 # scripts for jobs; the parts are called by name
set -u
export LC_ALL=C
away=$(mktemp -d /tmp/both-ways.XXXXXXXX)
trap 'rm -rf "$away"' EXIT
odd=$'\xff\xfe \n\t"\'\\$x*\xc3'

show() { echo "$1: $(od -An -c | tr -s ' \n' ' ')"; }
plain() { sed "s|$away|AWAY|g; s/job [0-9][0-9]*/job N/"; }
field() { squeue -h -tall -j "$1" -o "$2"; }
script_of() { scontrol write batch_script "$1" - && scancel "$1"; }
held() { sbatch --parsable --hold "$@"; }

bytes() {
	srun printf '%s|' "$odd" '' -- '-x' | show arguments
	env "V=$odd" "a.b$(printf '\377')=c" EMPTY= srun printenv V "a.b$(printf '\377')" EMPTY | show variables
	mkdir -p "./$odd"
	(cd "./$odd" && srun pwd | tail -c 14 | show folder)
	for folder in "./$odd" "$away"; do
		printf '#!/bin/sh\n#\377\n' >"$folder/$odd"
		script_of "$(held -J name "$folder/$odd")" | show script
	done
	rm -r "./$odd"
}

inheritance() {
	(
		ulimit -Ss 4000 -Sn 300 -Sc 7 -St 900 -Sf 100000
		umask 027
		srun bash -c 'ulimit -Ss -Sn -Sc -St -Sf; umask'
		(ulimit -Sv 600000 && salloc -Q bash -c 'ulimit -Sv')
		trap '' QUIT USR2
		nice -n "$((19 - $(nice)))" salloc -Q bash -c 'ulimit -Sn; nice; trap -p QUIT USR2'
	)
	for zone in Europe/Berlin US/Eastern :/usr/share/zoneinfo/Asia/Tokyo ABC-3; do
		job=$(TZ=$zone held --begin=2099-07-01T12:00:00 --wrap true)
		echo "$zone: $(SLURM_TIME_FORMAT=%s scontrol -o show job "$job" | grep -o 'EligibleTime=[^ ]*\|StartTime=[^ ]*' | sort | tr '\n' ' ')"
		scancel "$job"
	done
	TZ=Europe/Berlin srun date -d @0 +%H%Z
}

input() {
	printf '#!/bin/sh\necho file\n' >job.sh
	printf 'one\ntwo\n' >lines
	each_line() { while read -r line; do
		scancel "$(held job.sh)"
		scontrol -M lab ping >/dev/null 2>&1
		salloc -Q true
		echo "line $line"
	done; }
	each_line <lines
	each_line < <(cat lines)
	{
		salloc -Q bash -c 'read -r first; echo "first $first"'
		echo "left $(cat)"
	} < <(cat lines)
	job=$(printf '#!/bin/sh\necho input\n' | held -J job.sh)
	echo "name $(field "$job" %j), $(script_of "$job")"
	seq 300000 | srun cat | cksum
	srun cat </dev/null | show nothing
	salloc -Q sh -c 'for i in 1 2 3; do echo out; echo err >&2; done' 2>&1
	{ salloc -Q sh -c 'echo out; echo err >&2; exit 9' >/dev/null; } 2>&1
	echo "code $?"
	salloc -Q yes 2>/dev/null | head -n 1
	rm job.sh lines
}

files() {
	printf '#!/bin/sh\necho away\n' >"$away/job.sh"
	cp "$away/job.sh" "$away/name.sh"
	echo node1 >"$away/nodes"
	printf 'A=b\0' >"$away/variables"
	echo '0 echo task %t' >"$away/programs"
	job=$(held -J "$away/name.sh" -F "$away/nodes" --export-file=3 "$away/job.sh" 3<"$away/variables")
	field "$job" '%j %n' | plain
	scontrol write batch_script "$job" "$away/written" | plain
	(cd "$away" && scontrol write batch_script "$job" >/dev/null && cat written "slurm-$job.sh")
	scancel "$job"
	script_of "$(held <(printf '#!/bin/sh\necho pipe\n'))"
	sbatch "$away/nodes" 2>&1 | head -n 1
	sbatch "$away/missing" 2>&1 | plain

	srun -i "$away/nodes" -o "$away/out" --error="$away/err-%j" sh -c 'cat; echo err >&2'
	SLURM_HOSTFILE=$away/nodes srun --open-mode=append -o"$away/out" --multi-prog "$away/programs"
	cat "$away/out" "$away"/err-*
	# The file is there while the job runs.
	{ until grep -qs early "$away/live"; do sleep 0.05; done && echo go; } | srun -o "$away/live" sh -c 'echo early; head -n 1'
	cat "$away/live"

	job=$(salloc --no-shell 2>&1 | sed -n 's/.*Granted job allocation //p')
	chmod 750 "$away/job.sh"
	sbcast -fp -j "$job" "$away/job.sh" /tmp/sent && srun --jobid "$job" sh -c 'stat -c %a /tmp/sent; /tmp/sent'
	scancel "$job"

	sacctmgr dump lab file="$away/dump" 2>&1 | plain
	grep -c '^User' "$away/dump"
	printf '#SCRON -t 1\n@yearly true\n' >"$away/table"
	scrontab "$away/table" && scrontab -l && scrontab -r
}

signals() {
	ulimit -c 0
	mkfifo "$away/pipe"
	# Perl, since a shell cannot tell a signal from an exit code.
	perl -MPOSIX -e '
		$| = 1;
		for $number (1 .. 31, 34, 35, 64) {
			pipe $from, $to;
			if (!($pid = fork)) { setpgrp; open STDIN, "<&", $from; exec "sbatch" }
			syswrite $to, "x" x 200000;    # more than a pipe holds, so sbatch is reading
			kill $number, $pid;
			if (grep { $number == $_ } SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU) {
				waitpid $pid, WUNTRACED;
				print "$number: stopped by ", WSTOPSIG(${^CHILD_ERROR_NATIVE}), "\n";
				kill SIGCONT, $pid;
			}
			close $to if $number >= SIGCHLD && $number <= SIGURG || $number == 28;    # 28 is SIGWINCH
			waitpid $pid, 0;
			print "$number: signal ", $? & 127, ", code ", $? >> 8, "\n";
		}'

	for name in USR1 TERM KILL; do
		srun bash -c 'trap "echo caught; exit 0" USR1; echo "$SLURM_JOB_ID"; sleep 600 & wait' >"$away/pipe" &
		exec 5<"$away/pipe"
		read -r job <&5
		kill -s "$name" $!
		while [[ $(field "$job" %T) =~ RUNNING|COMPLETING ]]; do sleep 0.1; done
		[[ $name == TERM ]] || echo "srun $name: $(field "$job" %T) $(cat <&5)"
		wait
	done

	# The client itself stops: its command sees that.
	salloc -Q bash -c 'echo ready; until grep -q "State:.T" /proc/$PPID/status; do sleep 0.05; done; touch stopped' >"$away/pipe" &
	read -r _ <"$away/pipe"
	kill -STOP $!
	until rm stopped 2>/dev/null; do sleep 0.05; done
	kill -CONT $!
	wait $!
	echo "stopped and went on: $?"
} 2>/dev/null

# The test types a line at each prompt.
terminal() {
	stty rows 31 cols 97
	kinds='for n in 0 1 2; do [ -t $n ] && printf "terminal " || printf "other "; done; echo'
	salloc -Q sh -c "$kinds; stty size"
	salloc -Q sh -c "$kinds" </dev/null
	salloc -Q sh -c "$kinds" 2>/dev/null | cat
	srun --pty sh -c 'stty size; echo "line?"; read -r line; echo "got $line"'
	srun sh -c 'echo "line?"; read -r line; echo "got $line"'
	salloc -Q sh -c 'trap "echo; echo interrupted; exit 5" INT; echo "key?"; while :; do sleep 0.1; done'
	echo "code $?"
	stty -a | grep -o -- '-\?icanon'
}

"$1"
echo finished
