#!/bin/sh
# Installs Slurm: the user's packages if there are any, or else Debian's.
set -eu

set -- /var/cache/slurmlab-debs/*.deb
if [ ! -e "$1" ]; then
	set -- slurmctld slurmd slurmdbd slurmrestd slurm-client slurm-wlm-torque \
		slurm-wlm-basic-plugins slurm-wlm-mysql-plugin slurm-wlm-hdf5-plugin slurm-wlm-jwt-plugin
fi
"${0%/*}/install.sh" "$@"

# A package such as mpich needs Debian's libslurm. If the user's has the same files under another package's name, those stay.
for library in /usr/lib/*/libslurm.so.*; do
	if [ -e "$1" ] && [ -e "$library" ]; then
		owner=$(dpkg-query --search "$library")
		dpkg-divert --package "${owner%%:*}" --no-rename --divert "/usr/share/slurmlab/unused-${library##*/}" --add "$library"
	fi
done

# SchedMD's packages leave the user to the site.
getent passwd slurm >/dev/null ||
	adduser --quiet --system --group --uid 64030 --no-create-home --home /nonexistent slurm

for program in slurmctld slurmd slurmdbd sbatch; do
	command -v "$program" >/dev/null || {
		echo "the Slurm packages did not install $program in $PATH" >&2
		exit 1
	}
done

# Debian's build prints "slurm-wlm 26.05.5", and SchedMD's "slurm 26.05.5".
version=$(slurmd -V)
echo "${version##* }" >/usr/share/slurmlab/slurm-version
