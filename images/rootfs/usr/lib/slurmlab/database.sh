# shellcheck shell=bash
# database load NAME | finish NAME CLUSTER PROTOCOL COMPACT: starts the lab's accounting from a site's SQL dump.
set -eu
[[ $1 == @(load|finish) ]] || { echo "database: no verb $1" >&2 && exit 1; }
# In binary mode the client runs none of its own commands, such as "system", for a line of the dump.
sql() { mariadb --no-defaults --skip-ssl --socket=/run/mysqld/mysqld.sock --binary-mode --local-infile=0 --max-allowed-packet=1G -N "$@"; }
quoted() { printf "\`%s\`" "${1//\`/\`\`}"; }
schema='SELECT COALESCE(MAX(version), 0) FROM convert_version_table'
# columns DATABASE CLUSTER: prints "TABLE COLUMN" for each column that Slurm made, with no cluster's name in TABLE.
columns() {
	sql --database="$1" -e "SELECT c.table_name, column_name FROM information_schema.columns c JOIN table_defs_table d
		ON BINARY REPLACE(d.table_name, '\"', '') = BINARY c.table_name AND INSTR(BINARY definition, BINARY CONCAT('\`', column_name, '\`'))
		WHERE table_schema = DATABASE()" | while read -r table column; do echo "${table#"$2_"} $column"; done | sort -u
}
refuse() {
	echo "$1" >&2
	exit 1
}

if [[ $1 == load ]]; then
	[[ -s $DATA/own-schema ]] || sql slurm_acct_db -e "$schema" >"$DATA/own-schema"
	[[ -s $DATA/own-columns ]] || columns slurm_acct_db lab >"$DATA/own-columns"
	sql -e "DROP DATABASE IF EXISTS $(quoted "$2"); CREATE DATABASE $(quoted "$2")"
	# A compact dump sets neither of these.
	sql --database="$2" --default-character-set=utf8mb4 --init-command="SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'"
	exit
fi
if [[ $5 == true ]]; then
	lost=$(sql --database="$2" -e "SELECT CONCAT('the user ', user) FROM $(quoted "$3_assoc_table")
		WHERE NOT deleted AND user != '' AND BINARY user NOT IN (SELECT BINARY name FROM user_table)
		UNION SELECT CONCAT('the tables of the cluster ', name) FROM cluster_table WHERE NOT deleted AND BINARY CONCAT(name, '_assoc_table')
		NOT IN (SELECT BINARY table_name FROM information_schema.tables WHERE table_schema = DATABASE()) LIMIT 1")
	[[ -z $lost ]] || refuse "it was cut short: it lacks $lost"
fi
# slurmdbd would fit the tables to its own version, and drop what it does not know. Releases share a number of the schema,
# and a cluster's protocol is its controller's, which is upgraded after slurmdbd. But each release adds more columns than it drops.
version=$(sql --database="$2" -e "$schema")
protocol=$(sql --database="$2" -e 'SELECT COALESCE(MAX(rpc_version), 0) >> 8 FROM cluster_table')
more=$(columns "$2" "$3" | awk 'NR == FNR { own[$1]++; next } $1 in own { more += 1 - (seen[$1]++ ? 0 : own[$1]) } END { print more + 0 }' "$DATA/own-columns" -)
if ((version > $(<"$DATA/own-schema") || protocol > $4 || version == $(<"$DATA/own-schema") && more > 0)); then
	refuse "it is from a newer Slurm than the lab's $(</usr/share/slurmlab/slurm-version)"
fi
# slurmdbd must not call the site's own controllers.
sql --database="$2" -e "UPDATE cluster_table SET control_host = '', control_port = 0"
# A federation puts the cluster's number in the bits above these.
sql --database="$2" -e "SELECT COALESCE(MAX(id_job & 0x3ffffff), 0) FROM $(quoted "$3_job_table")" >"$DATA/last-job-id"
: >"$DATA/ready/database"
