# shellcheck shell=bash
# The device nodes behind a node's fake GPUs. No driver has their major number, so they lead nowhere.

place_gpus() {
	local minor
	for ((minor = 0; minor < GPU_COUNT; minor++)); do
		if [[ " ${TAKEN_GPUS[*]} " == *" $minor "* ]]; then
			rm -f "/dev/tty$minor" "/dev/nvidia$minor"
		elif [[ ! -e /dev/tty$minor ]]; then
			make_gpu "$minor"
		fi
	done
}

# No rootless engine allows mknod.
make_gpu() {
	if [[ -n ${ROOTLESS-} ]]; then ln -s null "/dev/tty$1"; else mknod -m 666 "/dev/tty$1" c "$GPU_MAJOR" "$1"; fi
}

# Gives the GPUs NVIDIA's names too, and lets Slurm detect those that the plan lists.
offer_gpus() {
	local minor list=/etc/slurm/fake_gpus.conf
	for ((minor = 0; minor < GPU_COUNT; minor++)); do
		[[ -z ${NVIDIA_NAMES-} || ! -e /dev/tty$minor || -e /dev/nvidia$minor ]] || ln -s "tty$minor" "/dev/nvidia$minor"
	done
	[[ -e $HOST_PLAN/fake_gpus.conf ]] || return 0
	# Packed hosts share /etc/slurm, and each has its own $RUN. A link that leads nowhere is no file to Slurm.
	ln -sf "$HOST_PLAN/fake_gpus.conf" "$RUN/"
	ln -s "$RUN/fake_gpus.conf" "$list" 2>/dev/null || [[ -e $list ]]
}
