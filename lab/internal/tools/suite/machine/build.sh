#!/bin/bash
# build.sh BUILD-FOLDER: adds to the image what the suite expects of an installed Slurm.
set -eu
version=$(</usr/share/slurmlab/slurm-version)

if [[ $(slurmd -V) != "slurm $version" ]]; then
	gcc -shared -fPIC -DVERSION="\"$version\"" -o /usr/local/lib/slurm-version.so "${0%/*}/version.c"
	echo /usr/local/lib/slurm-version.so >>/etc/ld.so.preload
	[[ $(slurmd -V) == "slurm $version" ]] || {
		echo "the suite cannot read this Slurm's version: $(slurmd -V)"
		exit 1
	}
fi

# With these, a test can compile against the installed headers.
mkdir -p "$1"
echo "#define VERSION \"$version\"" >"$1/config.h"
library=$(find /usr/lib -name libslurmfull.so -print -quit)
[[ -z $library || -e /usr/lib/slurm ]] || ln -s "${library%/*}" /usr/lib/slurm

install -m 644 "${0%/*}/plain_setup.py" /usr/lib/python3/dist-packages/

# The suite calls MariaDB's programs by MySQL's names.
command -v mysql || ln -s /usr/bin/mariadb /usr/local/bin/mysql
command -v mysqldump || ln -s /usr/bin/mariadb-dump /usr/local/bin/mysqldump
printf '[client]\nskip-ssl\n' >/etc/my.cnf

# sudo, through which the suite starts the daemons, would forbid their cores.
echo 'Defaults rlimit_core=user' >/etc/sudoers.d/suite
chmod 440 /etc/sudoers.d/suite
