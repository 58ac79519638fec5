# shellcheck shell=bash
# The device nodes behind a node's fake GPUs. No driver has their major number, so they lead nowhere.

place_gpus() {
	local minor
	for ((minor = 0; minor < GPU_COUNT; minor++)); do
		if [[ " ${TAKEN_GPUS[*]} " == *" $minor "* ]]; then
			rm -f "/dev/tty$minor"
		elif [[ ! -e /dev/tty$minor ]]; then
			mknod -m 666 "/dev/tty$minor" c "$GPU_MAJOR" "$minor"
		fi
	done
}
