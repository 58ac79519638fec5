#!/bin/sh
# Sets up apt, and installs everything but Slurm.
set -eu

cat >/etc/dpkg/dpkg.cfg.d/slurmlab <<'END'
force-unsafe-io
path-exclude=/usr/share/doc/*
path-include=/usr/share/doc/*/copyright
path-exclude=/usr/share/info/*
path-exclude=/usr/share/lintian/*
path-exclude=/usr/share/locale/*
path-exclude=/usr/share/man/*
END
# update-alternatives fails on a manual page's link if its folder is missing.
mkdir -p /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man7 /usr/share/man/man8

cat >/etc/apt/apt.conf.d/90slurmlab <<END
Acquire::Languages "none";
APT::Install-Recommends "false";
APT::Cmd::Pattern-Only "true";
Dpkg::Use-Pty "false";
$APT_SETTINGS
END

# No package may start its daemon during the build.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

if [ -n "$MIRROR" ]; then
	rm -f /etc/apt/sources.list.d/*
	echo "deb $MIRROR $SUITE main" >/etc/apt/sources.list
	# The base may be newer than a snapshot. Above 1000, apt steps back to the snapshot's version.
	printf 'Package: *\nPin: release o=Debian\nPin-Priority: 1001\n' >/etc/apt/preferences.d/slurmlab
	case $MIRROR in https:*)
		# Debian's official base has no certificates. The archive's own signatures guard this one download, as they do over http.
		if [ ! -s /etc/ssl/certs/ca-certificates.crt ]; then
			apt-get -o Acquire::https::Verify-Peer=false update -q --error-on=any
			DEBIAN_FRONTEND=noninteractive apt-get -o Acquire::https::Verify-Peer=false install -qy --allow-downgrades ca-certificates
		fi
		;;
	esac
	apt-get update -q --error-on=any
	DEBIAN_FRONTEND=noninteractive apt-get dist-upgrade -qy --allow-downgrades
	rm /etc/apt/preferences.d/slurmlab
fi

# munge's package makes a key unless it finds one.
mkdir -p /etc/munge
: >/etc/munge/munge.key

# systemd-standalone-sysusers and adduser keep Slurm's packages from pulling in systemd.
"${0%/*}/install.sh" munge mariadb-server-core mariadb-client-core s6 sudo procps \
	perl util-linux mount hostname tar adduser systemd-standalone-sysusers

rm /etc/munge/munge.key
