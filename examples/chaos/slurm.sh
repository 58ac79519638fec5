# shellcheck shell=bash
# Careful ways to run one job. Each of the tools beside this file, but careful.sh, has one bug in place of one of them.
set -eu
name=work-$$

retry() { until "$@"; do sleep 1; done; }

# A command that fails has said nothing about the job.
is_queued() { [[ -n $(retry squeue --noheader --name="$name") ]]; }

# An sbatch that fails may have made its job all the same, and that may even have ended.
submit() {
	until sbatch --job-name="$name" job.sh; do
		if is_queued || [[ -e result.txt ]]; then return; fi
	done
}

await() { while is_queued; do sleep 0.5; done; }

accounted() { retry sacct --noheader --allocations --parsable2 --starttime=now-1hour --name="$name" "$@"; }

# The controller forgets a job soon after its end, and accounting may be late to hear of it.
check() {
	until [[ $(accounted --format=State) =~ COMPLETED|FAILED|CANCELLED|TIMEOUT ]]; do sleep 0.5; done
	[[ ${BASH_REMATCH[0]} == COMPLETED ]] && grep -q 42 result.txt
}
