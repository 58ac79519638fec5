# shellcheck shell=bash
# The script that makes a lab's accounts cannot run twice on one database. If it is cut short, it gets a new database:
# the controller has yet to start, so the old one holds nothing else.

ACCOUNTS_BEGUN=$DATA/accounts-begun
ACCOUNTS_GROUP=$RUN/accounts-group # the script's process group

accounts_unfinished() { [[ -e $ACCOUNTS_BEGUN && ! -e $DATA/ready/slurmdbd ]]; }

begin_accounts() {
	[[ ! -e $DATA/ready/slurmdbd ]] || return 0
	echo $$ >"$ACCOUNTS_GROUP"
	: >"$ACCOUNTS_BEGUN"
}

# discard_unfinished_accounts needs MariaDB down.
discard_unfinished_accounts() {
	accounts_unfinished || return 0
	[[ ! -d $DATA/mariadb ]] || mv -T "$DATA/mariadb" "$DATA/mariadb.new"
	rm -f "$DATA/dead/$HOSTNAME.accounts" "$ACCOUNTS_BEGUN"
}

# redo_unfinished_accounts is for a container that is running. It restarts those of the two daemons that are up.
redo_unfinished_accounts() {
	local service running=()
	accounts_unfinished && [[ -e $ACCOUNTS_GROUP ]] || return 0
	for service in "$SERVICES"/{mariadb,slurmdbd}; do
		[[ $(s6-svstat -o up "$service") == false ]] || running+=("$service")
		: >"$service/asked"
	done
	kill -KILL -- "-$(<"$ACCOUNTS_GROUP")" 2>/dev/null || true
	for service in "${running[@]}"; do s6-svc -wD -kd "$service"; done
	rm -f /run/mysqld/mysqld.sock
	discard_unfinished_accounts
	for service in "${running[@]}"; do
		rm "$service/asked"
		s6-svc -wu -u "$service"
	done
}
