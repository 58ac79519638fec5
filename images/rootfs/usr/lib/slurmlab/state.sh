# shellcheck shell=bash
# Keeps slurmctld's saved state fit to start from, whenever slurmctld is killed.
# State that anything else has damaged is left for slurmctld to refuse.

STATE=$(slurm_setting StateSaveLocation)

# first-save gives a new slurmctld all of its files, some of which it would first write after five minutes.
# Slurm 26.05 refuses to start again if one is missing, and any version needs assoc_mgr_state while accounting is away.
first-save() {
	local unsaved
	until_true asked_to_save
	! is_gone || return 0
	# The rest follow up to 5 s later. Until then, those of a cluster with no job stand in.
	all_saved || cp -pn "${unsaved[@]}" "$STATE/" || all_saved # Some versions of cp fail for a file that has just come.
}

# all_saved fills unsaved with the blank files that slurmctld lacks. In the middle of a save it has NAME.old, and no NAME.
all_saved() {
	local blank
	unsaved=()
	for blank in "$LIB"/blank-state/*; do
		[[ -e $STATE/${blank##*/} || -e $STATE/${blank##*/}.old ]] || unsaved+=("$blank")
	done
	((${#unsaved[@]} == 0))
}

# Deleting a partition is the one request that has slurmctld save everything with no restart. fed_mgr_state comes last.
asked_to_save() {
	is_gone && return
	scontrol create PartitionName=slurmlab-first-save Hidden=YES
	scontrol delete PartitionName=slurmlab-first-save && until_true has_saved
}

has_saved() { [[ -e $STATE/fed_mgr_state ]] || is_gone; }

# mend_state is for a slurmctld that may have been killed.
mend_state() {
	local new
	[[ -e $STATE/clustername ]] || return 0
	# Without this file slurmctld takes the start for its first, as it is, and reads whatever state there is.
	[[ -e $DATA/ready/slurmctld ]] || rm "$STATE/clustername"
	# A save writes NAME.new, moves NAME to NAME.old, and only then puts the new one in its place.
	for new in "$STATE"/*.new; do
		[[ -e ${new%.new} || ! -e ${new%.new}.old ]] || mv "$new" "${new%.new}" || true # the other controller was saving
	done
	"$LIB/skip-used-job-ids" "$STATE" "$DATA"/logs/{controller,backup}/slurmctld.log
}

# follow_site_job_ids keeps a new job from sharing its ID with one in the site's database.
follow_site_job_ids() {
	install -d -o slurm -g slurm "$STATE"
	cp -p "$LIB/blank-state/job_state" "$STATE/"
	LAST_JOB_ID=$(<"$DATA/last-job-id") "$LIB/skip-used-job-ids" "$STATE"
}
