# shellcheck shell=bash
# Gives a node's container its launch: an ID, a copy of its spec, and a folder of logs.

MOUNT_POINTS=/etc/slurmlab/mount-points # those that set-up.sh made

take_launch() {
	local n=1 point
	LAUNCH=
	[[ ! -e $LAUNCH_FILE ]] || LAUNCH=$(<"$LAUNCH_FILE")
	# A restart keeps its launch. Reset forgets them all.
	[[ -z $LAUNCH || ! -e $LAUNCHES/$LAUNCH.json ]] || return 0

	if [[ -n $POOL_LAUNCH && -e $LAUNCHES/$POOL_LAUNCH.json && ! -e $DATA/logs/$POOL_LAUNCH ]]; then
		LAUNCH=$POOL_LAUNCH
	else
		LAUNCH=$HOSTNAME
		while [[ -e $LAUNCHES/$LAUNCH.json ]]; do LAUNCH=$HOSTNAME.$((++n)); done
	fi
	echo "$(<"$HOST_PLAN/launch.json")" >"$LAUNCHES/$LAUNCH.json"
	echo "$LAUNCH" >"$LAUNCH_FILE"
	if [[ $LAUNCH == "$POOL_LAUNCH" ]]; then
		journal launched "$HOSTNAME" "$LAUNCH"
	else
		# A lab that has only started has an empty journal.
		JOURNAL=$LAUNCHES/events journal launched "$HOSTNAME" "$LAUNCH"
	fi

	if [[ -e $MOUNT_POINTS ]]; then
		while read -r point; do rmdir "$point" || true; done <"$MOUNT_POINTS"
		rm "$MOUNT_POINTS"
	fi
}
