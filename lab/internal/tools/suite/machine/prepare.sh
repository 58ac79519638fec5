#!/bin/bash
# prepare.sh SUITE-FOLDER OUTPUT-FOLDER USER: makes a node, whose daemons are stopped, the machine that the suite expects.
# Its input is a tar archive of the files for /etc/slurm.
set -eu
. /usr/lib/slurmlab/common.sh
. "$LIB/gpus.sh"
suite=$1 output=$2

install -d -o slurm -m 1777 /run/suite /var/spool/suite "$output" "$output/slurm"
install -d -o "$3" "${suite%/*}"
cp -a --sparse=always "$LIB/database" /var/spool/suite/database
s6-setuidgid slurm setsid mariadbd --defaults-file="$LIB/mariadb.cnf" --datadir=/var/spool/suite/database \
	--innodb-buffer-pool-size=128M --loose-innodb-buffer-pool-size-max=128M --tmpdir=/var/tmp </dev/null >"$output/mariadb.log" 2>&1 &
mariadb=$!

# The suite removes and replaces this folder, so nothing may be mounted in it.
umount /etc/slurm/gres.conf
rm /etc/slurm/{slurm,cgroup,gres}.conf
! grep -q 'slurmlab: --container' /etc/slurm/oci.conf || rm /etc/slurm/oci.conf # The user's own stays.
tar -xm -C /etc/slurm
mv /etc/slurm/testsuite.conf "${suite%/*}/"
head -c 32 /dev/urandom >/etc/slurm/jwt.key
chmod 600 /etc/slurm/{slurmdbd.conf,jwt.key}
chown -R slurm: /etc/slurm

# A test makes a missing /dev/ttyN with the number of the host's own, which the engine lets nobody open. These lead nowhere.
load_host
GPU_COUNT=64 place_gpus

# A module may ask for private namespaces, which the lab's own slurmd did not.
. "$LIB/job-namespaces.sh"
allow_job_namespaces

has_settled() { [[ -S /run/mysqld/mysqld.sock ]] || ! kill -0 "$mariadb" 2>/dev/null; }
until_true has_settled
# The image's schema has the default lab's accounts in it.
mysql -e 'DROP DATABASE slurm_acct_db; CREATE DATABASE slurm_acct_db' || {
	tail "$output/mariadb.log" >&2
	exit 1
}
