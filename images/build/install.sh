#!/bin/sh
# Installs packages, records every package's version, and leaves nothing of apt's in the layer.
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get update -q --error-on=any
apt-get install -qy -- "$@"

mkdir -p /usr/share/slurmlab
dpkg-query --show >/usr/share/slurmlab/packages

rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb \
	/var/cache/debconf/*-old /var/lib/dpkg/*-old /var/log/apt/* /var/log/dpkg.log
