#!/bin/bash
# Runs the commands of lab.yaml's "build", which lie beside this script as 1, 2 and so on. Each gets a shell of its own.
set -eu
export DEBIAN_FRONTEND=noninteractive
# The image's Python serves nothing but the user's jobs, so pip may install into it.
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_ROOT_USER_ACTION=ignore PIP_NO_CACHE_DIR=1

mkdir -p /opt/build
cd /opt/build
for ((number = 1; ; number++)); do
	[[ -e ${0%/*}/$number ]] || break
	printf '\nslurmlab-build: begin %d\n' "$number"
	# One stream keeps the lines in order.
	bash -ec "$(<"${0%/*}/$number")" build 2>&1 </dev/null || {
		printf '\nslurmlab-build: exit %d\n' "$?"
		exit 1
	}
done

# openssh-server makes them as it is installed, and no image may hold a key.
rm -f /etc/ssh/ssh_host_*

# The commands may have installed Open MPI.
/usr/lib/slurmlab/open-mpi/set-up
