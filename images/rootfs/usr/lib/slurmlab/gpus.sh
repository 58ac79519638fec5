# shellcheck shell=bash
# The device nodes behind a node's fake GPUs. No driver has their major number, so they lead nowhere.

place_gpus() {
	local minor
	for ((minor = 0; minor < GPU_COUNT; minor++)); do
		if [[ " ${TAKEN_GPUS[*]} " == *" $minor "* ]]; then
			rm -f "/dev/tty$minor"
		elif [[ ! -e /dev/tty$minor ]]; then
			make_gpu "$minor"
		fi
	done
}

# No rootless engine allows mknod.
make_gpu() {
	if [[ -n ${ROOTLESS-} ]]; then ln -s null "/dev/tty$1"; else mknod -m 666 "/dev/tty$1" c "$GPU_MAJOR" "$1"; fi
}
