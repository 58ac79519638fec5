#!/bin/bash
# What a tool expects of a login node. Each line of output is a name and what was seen.
set -u

export COLOUR='sea green'
greet() { echo "hello $1"; }
export -f greet
# shellcheck disable=SC2016
echo "job: $(echo input | srun bash -c 'echo "$(cat), $1, $COLOUR, $(greet you), $PWD, $(id -u)"' - 'a "b" $c')"

srun sh -c 'echo out; echo err >&2; exit 7' >out.txt 2>err.txt
echo "streams: $? $(cat out.txt) $(grep -x err err.txt)"

# OUTSIDE is a script that the lab cannot see. Its job calls srun by the path that srun has here.
cd "$TMPDIR" || exit
job=$(umask 077 && sbatch --parsable --output=made "$OUTSIDE" "$(command -v srun)")
until [[ $(squeue --noheader --states=all --jobs="$job" --format=%T) =~ COMPLETED|FAILED ]]; do :; done
echo "batch: $(cat made) $(find made -user "$(id -u)" -group "$(id -g)" -perm 600)"

# The value of --wrap is no batch script, even if it names one.
wrapped=$(sbatch --parsable --hold --wrap "$OUTSIDE")
echo "wrap: $(scontrol write batch_script "$wrapped" - | tail -n 1)"

echo "loop: $(printf '1\n2\n' | while read -r line; do env -i "$(command -v sinfo)" >/dev/null && echo -n "$line"; done)"

mkfifo from-job
srun bash -c 'trap "echo caught; exit" USR1; echo ready; sleep 600 & wait' >from-job &
{
	read -r _
	kill -USR1 $!
	echo "signal: $(head -n 1)"
} <from-job

echo "lab: $SLURMLAB_LAB"
: >"$TMPDIR/log"
echo "temporary: $TMPDIR"
trap 'exit 42' TERM
echo waiting
while :; do sleep 0.1; done
