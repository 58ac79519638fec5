#!/bin/bash
# Makes the kernel and disk of a cgroup v2 Docker host, and prints the folder that holds them.
# They are kept in slurmlab's cache, and made again when this file changes.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

suite=trixie
# systemd and AppArmor are there because most users' engines have them, and both change what a container may do.
# tiny-initramfs only satisfies the kernel's package: the guest boots from NVMe, which is built in.
packages=linux-image-cloud-amd64,tiny-initramfs,systemd,systemd-sysv,dbus,apparmor,docker.io,iproute2,kmod

fail() {
	echo "${0##*/}: $1" >&2
	exit 1
}

need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2"; }

write_guest_files() {
	local units=$1/etc/systemd/system
	mkdir -p "$units/docker.socket.d"
	echo cgroup2 >"$1/etc/hostname"
	echo 0123456789abcdef0123456789abcdef >"$1/etc/machine-id"
	: >"$1/etc/resolv.conf"
	cat >"$units/engine.target" <<-END
		[Unit]
		Requires=basic.target dbus.service address.service docker.service
	END
	# QEMU forwards the port to this address. The guest has no route beyond it.
	cat >"$units/address.service" <<-END
		[Service]
		Type=oneshot
		ExecStart=modprobe virtio_net
		ExecStart=ip address add 10.0.2.15/24 dev eth0
		ExecStart=ip link set eth0 up
	END
	cat >"$units/docker.socket.d/port.conf" <<-END
		[Socket]
		ListenStream=0.0.0.0:2375
	END
	# Slow under emulation, and of no use here. Docker loads its own AppArmor profile.
	local unit
	for unit in apparmor ldconfig systemd-journal-catalog-update systemd-sysusers; do
		ln -s /dev/null "$units/$unit.service"
	done
}

cache=${SLURMLAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/slurmlab}/cgroup2
guest=$cache/guest-$(sha256sum <"$0" | cut -c-12)
mkdir -p "$cache"
exec {lock}>"$cache/lock"
flock "$lock"
if [[ -d $guest ]]; then
	echo "$guest"
	exit
fi

need mmdebstrap 'mmdebstrap debian-archive-keyring'
need mke2fs e2fsprogs
as_root=()
if ((EUID != 0)); then
	need fakeroot fakeroot
	as_root=(fakeroot)
fi

work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP
echo "Making a Debian $suite guest in $cache" >&2
apt_settings >"$work/apt.conf"
mapfile -t from < <(mirror) # With none, mmdebstrap uses its own default.
mmdebstrap --variant=apt --architectures=amd64 --include="$packages" --aptopt="$work/apt.conf" \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	"$suite" "$work/root.tar" "${from[@]}" </dev/null >"$work/log" 2>&1 ||
	fail "mmdebstrap failed:"$'\n'"$(tail -n 20 "$work/log")"

write_guest_files "$work/files"
mkdir "$work/root" "$work/guest"
# One shell, because fakeroot remembers the files' owners only while it runs.
(cd "$work" && "${as_root[@]}" sh -ec '
	tar -xf root.tar --numeric-owner -C root
	cp -R --remove-destination files/. root
	cp root/boot/vmlinuz-* guest/kernel
	mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -d root guest/disk 8G') >&2
rm -rf "$cache"/guest-*
mv "$work/guest" "$guest"
echo "$guest"
