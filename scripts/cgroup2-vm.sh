#!/bin/bash
# cgroup2-vm.sh [--image IMAGE]... COMMAND...
# Boots a throwaway cgroup v2 Docker host in QEMU, copies each IMAGE to it from the present engine,
# and runs COMMAND with DOCKER_HOST set to it. The guest ends when this script does.
set -euo pipefail

say() { echo "${0##*/}: $1" >&2; }

fail() {
	say "$1"
	exit 1
}

need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2"; }

images=()
while [[ ${1-} == --image && $# -ge 2 ]]; do
	images+=("$2")
	shift 2
done
[[ $# -gt 0 && $1 != -* ]] || fail "usage: $0 [--image IMAGE]... COMMAND..."
[[ $(uname -sm) == 'Linux x86_64' ]] || fail "this needs Linux on x86-64. Set DOCKER_HOST to a cgroup v2 engine instead"
need qemu-system-x86_64 qemu-system-x86
need docker docker.io
need setpriv util-linux
((${#images[@]} == 0)) || docker image inspect -- "${images[@]}" >/dev/null

guest=$("$(dirname "$0")/cgroup2-disk.sh")
work=$(mktemp -d)
qemu=''

stop_guest() {
	[[ -n $qemu ]] || return 0
	kill -KILL "$qemu" || true
	wait "$qemu" || true
	qemu=''
} 2>/dev/null
trap 'stop_guest; rm -rf "$work"' EXIT

on_guest() { env -u DOCKER_CONTEXT -u DOCKER_TLS -u DOCKER_TLS_VERIFY -u DOCKER_CERT_PATH DOCKER_HOST="tcp://127.0.0.1:$port" "$@"; }

# boot SECONDS QEMU-OPTION...: succeeds once the guest's engine answers.
boot() {
	local deadline=$((SECONDS + $1)) cpus
	cpus=$(nproc)
	truncate -s 0 "$work/console" "$work/qemu"
	# pdeathsig ends the guest even if this script is killed. The kernel picks a free port, and the monitor tells it.
	# The engine asks for no password, so the guest is kept from every file and address of this machine.
	(cd "$guest" && exec setpriv --pdeathsig KILL nice qemu-system-x86_64 "${@:2}" \
		-nodefaults -display none -no-reboot -smp $((cpus < 4 ? cpus : 4)) -m 3G \
		-kernel kernel -append 'root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable
			init_on_alloc=0 cryptomgr.notests systemd.unit=engine.target systemd.journald.forward_to_console=1
			systemd.journald.max_level_console=warning' \
		-drive file=disk,format=raw,if=none,id=disk,snapshot=on -device nvme,drive=disk,serial=disk \
		-nic user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:0-:2375 -device virtio-rng-pci \
		-serial "file:$work/console" -monitor stdio <<<'info usernet' >"$work/qemu" 2>&1) &
	qemu=$!
	while ((SECONDS < deadline)) && kill -0 "$qemu" 2>/dev/null; do
		port=$(awk '/HOST_FORWARD/ { print $4 }' "$work/qemu")
		if [[ -n $port ]] && cgroups=$(on_guest timeout --foreground 5 docker info --format '{{.CgroupVersion}}' 2>/dev/null) && [[ -n $cgroups ]]; then
			return
		fi
		sleep 0.5
	done
	stop_guest
	return 1
}

SECONDS=0
# Inside some virtual machines /dev/kvm opens and yet runs no guest, so only a boot can tell.
if [[ -w /dev/kvm ]] && boot 30 -accel kvm -cpu host; then
	say "the guest booted with KVM in $SECONDS s"
	: "${SLURMLAB_TIME_SCALE:=2}"
elif boot 600 -accel tcg,thread=multi; then
	say "the guest booted under emulation in $SECONDS s"
	: "${SLURMLAB_TIME_SCALE:=15}"
else
	fail "the guest's engine did not start:"$'\n'"$(tail -n 30 "$work/qemu" "$work/console")"
fi
[[ $cgroups == 2 ]] || fail "the guest has cgroup v$cgroups"

if ((${#images[@]} > 0)); then
	SECONDS=0
	docker save -- "${images[@]}" | on_guest docker load --quiet >&2
	say "copied the images in $SECONDS s"
fi

export SLURMLAB_TIME_SCALE
on_guest "$@"
