# shellcheck shell=bash
# lost-jobs ID=TIME...: on a node, prints each job that has no process here, if the node booted no earlier than its TIME.
. /usr/lib/slurmlab/common.sh
set -e
until_true test -e "$RUN/role"
# A file has the real time. What a lab's clock was ahead by at the boot is known only if it has not jumped since.
boot=$(NO_FAKE_STAT=1 stat -c %Y "$RUN/role")
if [[ -e $DATA/clock/offset && $RUN/role -nt $DATA/clock/offset ]]; then
	offset=$(<"$DATA/clock/offset")
	boot=$((boot + 10#${offset#+}))
fi
printf -v boot '%(%FT%T)T' "$boot" # as Slurm prints it, in the lab's time zone
for job; do
	[[ $boot < ${job#*=} || $(scontrol listpids "${job%=*}" 2>/dev/null) =~ $'\n'\ *-?[0-9] ]] || echo "${job%=*}"
done
