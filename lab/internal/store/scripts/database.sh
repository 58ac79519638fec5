# shellcheck shell=bash
# database load NAME | finish NAME CLUSTER: starts the lab's accounting from a site's SQL dump.
set -eu
[[ $1 == @(load|finish) ]] || { echo "database: no verb $1" >&2 && exit 1; }
. /usr/lib/slurmlab/common.sh
# In binary mode the client runs none of its own commands, such as "system", for a line of the dump.
sql() { mariadb --no-defaults --skip-ssl --socket=/run/mysqld/mysqld.sock --binary-mode --local-infile=0 --max-allowed-packet=1G -N "$@"; }
quoted() { printf "\`%s\`" "${1//\`/\`\`}"; }
schema='SELECT COALESCE(MAX(version), 0) FROM convert_version_table'

if [[ $1 == load ]]; then
	[[ -s $DATA/own-schema ]] || sql slurm_acct_db -e "$schema" >"$DATA/own-schema"
	sql -e "DROP DATABASE IF EXISTS $(quoted "$2"); CREATE DATABASE $(quoted "$2")"
	sql --database="$2"
	exit
fi
# slurmdbd would fit the tables to its own version, and drop what it does not know.
if (($(sql --database="$2" -e "$schema") > $(<"$DATA/own-schema"))); then
	echo "it is from a newer Slurm than the lab's $(</usr/share/slurmlab/slurm-version)" >&2
	exit 1
fi
# slurmdbd must not call the site's own controllers.
sql --database="$2" -e "UPDATE cluster_table SET control_host = '', control_port = 0"
# A federation puts the cluster's number in the bits above these.
sql --database="$2" -e "SELECT COALESCE(MAX(id_job & 0x3ffffff), 0) FROM $(quoted "${3,,}_job_table")" >"$DATA/last-job-id"
: >"$DATA/ready/database"
