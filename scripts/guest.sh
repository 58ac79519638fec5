# shellcheck shell=bash
# A throwaway cgroup v2 host in QEMU. It ends when the script that reads this file does.

say() { echo "${0##*/}: $1" >&2; }

fail() {
	say "$1"
	exit 1
}

need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2"; }

work=$(mktemp -d)
qemu=''

stop_guest() {
	[[ -n $qemu ]] || return 0
	kill -KILL "$qemu" || true
	wait "$qemu" || true
	qemu=''
} 2>/dev/null
trap 'stop_guest; rm -rf "$work"' EXIT

# forwarded PORT prints the port on 127.0.0.1 that leads to the guest's.
forwarded() { awk -v port="$1" '/HOST_FORWARD/ && $6 == port { print $4 }' "$work/qemu"; }

# in_guest USER COMMAND: the guest's shell runs COMMAND, as root or as tester.
in_guest() {
	local scale=${SLURMLAB_TIME_SCALE:-1}
	ssh -F none -i "$guest/key" -p "$(forwarded 22)" -o BatchMode=yes -o IdentitiesOnly=yes -o ConnectTimeout=$((10 * ${scale%.*})) -o LogLevel=ERROR \
		-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "$1@127.0.0.1" "$2"
}

# boot SECONDS QEMU-OPTION...: succeeds once the guest answers.
boot() {
	local deadline=$((SECONDS + $1)) cpus
	cpus=$(nproc)
	truncate -s 0 "$work/console" "$work/qemu"
	# pdeathsig ends the guest even if this script is killed. The kernel picks free ports, and the monitor tells them.
	# Docker asks for no password, so the guest is kept from every file and address of this machine.
	(cd "$guest" && exec setpriv --pdeathsig KILL nice qemu-system-x86_64 "${@:2}" \
		-nodefaults -display none -no-reboot -smp $((cpus < 4 ? cpus : 4)) -m 4G \
		-kernel kernel -append 'root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable
			init_on_alloc=0 cryptomgr.notests systemd.unit=engine.target systemd.journald.forward_to_console=1
			systemd.journald.max_level_console=warning' \
		-drive file=disk,format=raw,if=none,id=disk,snapshot=on -device nvme,drive=disk,serial=disk \
		-nic user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:0-:2375,hostfwd=tcp:127.0.0.1:0-:22 -device virtio-rng-pci \
		-serial "file:$work/console" -monitor stdio <<<'info usernet' >"$work/qemu" 2>&1) &
	qemu=$!
	while ((SECONDS < deadline)) && kill -0 "$qemu" 2>/dev/null; do
		if [[ -n $(forwarded 22) ]] && in_guest root 'test -e /sys/fs/cgroup/cgroup.controllers' </dev/null 2>/dev/null; then
			return
		fi
		sleep 0.5
	done
	stop_guest
	return 1
}

# start_guest also sets SLURMLAB_TIME_SCALE, unless that is set.
start_guest() {
	[[ $(uname -sm) == 'Linux x86_64' ]] || fail "this needs Linux on x86-64. Set DOCKER_HOST to a cgroup v2 engine instead"
	need qemu-system-x86_64 qemu-system-x86
	need docker docker.io
	need setpriv util-linux
	need ssh openssh-client
	guest=$("$(dirname "${BASH_SOURCE[0]}")/guest-disk.sh")
	local began=$SECONDS
	# Inside some virtual machines /dev/kvm opens and yet runs no guest, so only a boot can tell.
	if [[ -w /dev/kvm ]] && boot 30 -accel kvm -cpu host; then
		say "the guest booted with KVM in $((SECONDS - began)) s"
		: "${SLURMLAB_TIME_SCALE:=2}"
	elif boot 600 -accel tcg,thread=multi; then
		say "the guest booted under emulation in $((SECONDS - began)) s"
		: "${SLURMLAB_TIME_SCALE:=15}"
	else
		fail "the guest did not start:"$'\n'"$(tail -n 30 "$work/qemu" "$work/console")"
	fi
	export SLURMLAB_TIME_SCALE
}

# on_guest_docker COMMAND... runs on this machine, with the guest's Docker as its engine.
on_guest_docker() {
	env -u DOCKER_CONTEXT -u DOCKER_TLS -u DOCKER_TLS_VERIFY -u DOCKER_CERT_PATH DOCKER_HOST="tcp://127.0.0.1:$(forwarded 2375)" "$@"
}
