#!/bin/bash
# migrate image|boot|live OCI-CONF: puts today's scripts, which lie in root/ beside this one, in place of an earlier release's.
# It runs in the build of a migrated image, in a running container, or as a stopped one next boots. It can be cut short and run again.
set -eu
shopt -s nullglob
NEW=/usr/lib/slurmlab-new
# shellcheck source=common.sh
. "$NEW/root/usr/lib/slurmlab/common.sh"

# place SOURCE TARGET: in one step, since the old file may be running.
place() {
	[[ -d ${2%/*} ]] || mkdir -p "${2%/*}"
	cp -p "$1" "$2.new"
	mv -f "$2.new" "$2"
}

place_scripts() {
	local path target
	while IFS= read -rd '' path; do
		target=$path
		if [[ $path != "$LIB"/* ]]; then
			# The user's own program of that name stays, whether it came with "files" or with their image.
			[[ ! -e /etc/slurmlab/originals$path ]] || target=/etc/slurmlab/originals$path
			[[ ! -e $target ]] || grep -q lib/slurmlab "$target" || continue
		fi
		cmp -s "$NEW/root$path" "$target" || place "$NEW/root$path" "$target"
	done < <(find "$NEW/root" -type f ! -name boot -printf '/%P\0')
	"$LIB/finish"
	"$LIB/open-mpi/set-up"
}

# What layout 1 lacks can be made only where no lab has run, so a container gets it from the image.
pack_for_containers() {
	[[ -d $LIB/blank-state ]] || "$LIB/prepare"
	[[ -e /etc/slurmlab/writable.tar ]] || "$LIB/note-writable"
	cp -a --parents "$LIB/blank-state" /etc/slurmlab/writable{,.tar} "$NEW/root"
	[[ ! -e $LIB/libclock.so ]] || cp -a --parents "$LIB"/{libclock.so,clock} "$NEW/root"
	printf '#!/bin/bash\n%s/migrate boot && exec %s/boot "$@"\n' "$NEW" "$LIB" | install -m 755 /dev/stdin "$LIB/boot"
	tar -c -f "$NEW.tar" -C / "${NEW#/}" "${LIB#/}/boot"
}

# s6 runs copies, of which each packed host has its own.
refresh_services() {
	local roots=('') file pid service
	for file in "$RUN"/hosts/*; do
		pid=$(<"$file")
		[[ -z $pid ]] || roots+=("/proc/${pid%% *}/root")
	done
	for file in "$LIB"/services/*/run "$LIB"/services/.s6-svscan/*; do
		for service in "${roots[@]/%/$SERVICES${file#"$LIB/services"}}"; do
			[[ ! -e $service ]] || place "$file" "$service"
		done
	done
}

# The slurmctld of layout 1 first saved some files after five minutes, and Slurm 26.05 does not start again without them.
complete_state() {
	[[ -e /etc/slurm/slurm.conf ]] || return 0
	. "$LIB/state.sh"
	[[ -e $STATE/clustername && ! -e $STATE/fed_mgr_state ]] || return 0
	if [[ $1 == live ]]; then
		[[ $HOSTNAME == controller ]] || return 0
		pgrep -x slurmctld >/dev/null && timeout 30 bash -c ". $LIB/common.sh; . $LIB/state.sh; is_gone() { false; }; first-save" && return
	fi
	# Without this file it reads what state there is, and asks for no more.
	rm -f "$STATE/clustername"
}

# Layout 2 had libfaketime. What has loaded that goes on reading the offset from its file.
replace_clock() {
	[[ -e $LIB/libclock.so ]] || return 0
	[[ ! -d $DATA/clock ]] || NO_FAKE_STAT=1 "$LIB/clock" make
	{ grep -sv -e libfaketime -e libclock /etc/ld.so.preload || true; echo "$LIB/libclock.so"; } >/etc/ld.so.preload.next
	mv /etc/ld.so.preload{.next,}
}

# Slurm's daemons must have today's library to keep up with a jump. Their jobs live through that.
restart_on_clock() {
	local roots=('') file pid service
	[[ -e $LIB/libclock.so ]] || return 0
	for file in "$RUN"/hosts/*; do
		pid=$(<"$file")
		[[ -z $pid || -e $file.paused ]] || roots+=("/proc/${pid%% *}/root")
	done
	for file in slurmdbd slurmctld slurmd; do
		for service in "${roots[@]/%/$SERVICES/$file}"; do
			[[ -e $service/migrating || $(s6-svstat -o up,paused "$service" 2>/dev/null) == "true false" ]] || continue
			touch "$service"/{migrating,asked}
			s6-svc -wD -T 120000 -d "$service"
			rm "$service/asked"
			s6-svc -wu -T 120000 -u "$service"
			rm "$service/migrating"
		done
	done
	# A lab-sleep of layout 2 reads a pipe that is named after its end. Today's clock stops only for a sleep of its own.
	for file in "$DATA"/clock/sleepers/*; do
		mv "$file" "${file%/*}/.${file##*/}" 2>/dev/null || continue # Another container has taken it.
		# shellcheck disable=SC2016 # for the inner shell
		setsid -f bash -c 'sleep $((${2%%.*} > EPOCHSECONDS ? ${2%%.*} - EPOCHSECONDS : 0)) && echo 1<>"$1/.$2"' - "${file%/*}" "${file##*/}" </dev/null &>/dev/null
	done
}

# A host takes the plan's files only as it boots. Until then, Slurm would run a job with --container on the bare node.
refuse_containers() {
	[[ ! -e /etc/slurm/oci.conf ]] || return 0
	printf %s "$1" | install -m 644 /dev/stdin /etc/slurm/oci.conf.new
	mv /etc/slurm/oci.conf{.new,}
}

place_scripts
replace_clock
[[ $1 == image ]] || chown slurm: "$LIB"/blank-state/* # Podman's copy has given them to root.
case $1 in
image) pack_for_containers ;;
boot) complete_state boot ;;
live)
	refresh_services
	refuse_containers "$2"
	complete_state live
	restart_on_clock
	[[ -e /dev/log || ! -e $RUN/log ]] || { . "$LIB/syslog.sh" && start_syslog 2>/dev/null; }
	;;
*) echo "migrate: no verb $1" >&2 && exit 1 ;;
esac
# Last: until now, a container's boot is the script that runs this one.
place "$NEW/root$LIB/boot" "$LIB/boot"
