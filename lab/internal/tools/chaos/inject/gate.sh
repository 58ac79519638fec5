#!/bin/bash -p
# The lab's TaskProlog or TaskEpilog under faults. It holds a job at its start or end until the injector has seen it there,
# so that even the shortest job meets its fault. Prepare adds its call, and that of the site's own program.
hold() {
	local folder=$1 event=$2 life=${SLURM_RESTART_COUNT:-0} PATH=/usr/bin:/bin
	[[ -p $folder/events ]] || return 0
	# A job ends with its script, and not with one of its steps.
	[[ $event == start || -z ${SLURM_STEP_ID-} ]] || return 0
	mkdir "$folder/$event.$SLURM_JOB_ID.$life" 2>/dev/null || return 0
	echo "$event $SLURM_JOB_ID $life $SLURMD_NODENAME" 1<>"$folder/events"
	while [[ -p $folder/events && ! -e $folder/go.$event.$SLURM_JOB_ID.$life ]]; do sleep 0.05; done
}
