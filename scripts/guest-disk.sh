#!/bin/bash
# Makes the kernel, disk and SSH key of a cgroup v2 host with Docker and Podman, and prints the folder that holds them.
# They are kept in slurmlab's cache, and made again when this file changes.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

suite=testing
# systemd and AppArmor are there because most users' engines have them, and both change what a container may do.
# tiny-initramfs only satisfies the kernel's package: the guest boots from NVMe, which is built in.
packages=linux-image-cloud-amd64,tiny-initramfs,systemd,systemd-sysv,dbus,apparmor,iproute2,kmod,openssh-server,procps
packages+=,docker.io,docker-cli,podman,crun,netavark,aardvark-dns,nftables
# For rootless engines.
packages+=,passwd,uidmap,passt,slirp4netns,rootlesskit,dbus-user-session,libpam-systemd

fail() {
	echo "${0##*/}: $1" >&2
	exit 1
}

need() { command -v "$1" >/dev/null || fail "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2"; }

write_guest_files() {
	local units=$1/etc/systemd/system
	mkdir -p "$units/docker.socket.d" "$1/etc/ssh/sshd_config.d" "$1/etc/apparmor.d"
	echo guest >"$1/etc/hostname"
	echo '127.0.0.1 localhost guest' >"$1/etc/hosts"
	cp "$2" "$1/etc/ssh/authorized_keys"
	echo 'AuthorizedKeysFile /etc/ssh/authorized_keys' >"$1/etc/ssh/sshd_config.d/guest.conf"
	echo 0123456789abcdef0123456789abcdef >"$1/etc/machine-id"
	: >"$1/etc/resolv.conf"
	# An engine starts when its socket is first used.
	cat >"$units/engine.target" <<-END
		[Unit]
		Requires=basic.target apparmor.service dbus.service address.service docker.socket podman.socket
		Requires=ssh.service systemd-logind.service systemd-user-sessions.service
	END
	# QEMU forwards ports to this address. The guest has no route beyond it.
	cat >"$units/address.service" <<-END
		[Service]
		Type=oneshot
		ExecStart=modprobe virtio_net
		ExecStart=ip address add 10.0.2.15/24 dev eth0
		ExecStart=ip link set eth0 up
		# udev would do this, which a rootless engine's network needs.
		ExecStart=modprobe tun
		ExecStart=chmod 666 /dev/net/tun
	END
	cat >"$units/docker.socket.d/port.conf" <<-END
		[Socket]
		ListenStream=0.0.0.0:2375
	END
	# Stands in for AppArmor 5's, which Debian does not have yet. As under that, hostname may write no file.
	echo 'profile hostname /usr/bin/hostname { /** mr, network, }' >"$1/etc/apparmor.d/hostname"
	# No other name in this folder gets a program away from it.
	echo 'profile whole-folder /opt/confined/* { /** mr, }' >"$1/etc/apparmor.d/whole-folder"
	# Slow under emulation, and of no use here.
	local unit
	for unit in ldconfig systemd-journal-catalog-update systemd-sysusers; do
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
need ssh-keygen openssh-client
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
# shellcheck disable=SC2016 # The hook's shell expands it.
mmdebstrap --variant=apt --architectures=amd64 --include="$packages" --aptopt="$work/apt.conf" \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash tester' \
	"$suite" "$work/root.tar" "${from[@]}" </dev/null >"$work/log" 2>&1 ||
	fail "mmdebstrap failed:"$'\n'"$(tail -n 20 "$work/log")"

mkdir "$work/root" "$work/guest"
ssh-keygen -q -t ed25519 -N '' -C '' -f "$work/guest/key"
(umask 022 && write_guest_files "$work/files" "$work/guest/key.pub")
# One shell, because fakeroot remembers the files' owners only while it runs.
(cd "$work" && "${as_root[@]}" sh -ec '
	tar -xf root.tar --numeric-owner -C root
	cp -R --remove-destination files/. root
	cp root/boot/vmlinuz-* guest/kernel
	mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -d root guest/disk 16G') >&2
rm -rf "$cache"/guest-*
mv "$work/guest" "$guest"
echo "$guest"
