# shellcheck shell=bash
# site-users FILE [DATABASE]: adds the names on its input to FILE, or those of a database's users.
set -eu
if (($# == 1)); then
	cat >>"$1"
else
	names=$(mariadb --no-defaults --skip-ssl --socket=/run/mysqld/mysqld.sock -N --raw --database="$2" -e 'SELECT name FROM user_table')
	printf '%s\n' "$names" >>"$1"
fi
