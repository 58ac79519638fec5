# shellcheck shell=bash
# Gives the container a /dev/log. Without one, logger fails, and a prolog that calls it drains its node.

# start_syslog returns when the socket is there. It is no s6 service, whose supervisor would double its cost.
start_syslog() {
	read -r _ < <(exec s6-socklog -d 3 3>&1 </dev/null >>"$RUN/log/syslog") || { echo "s6-socklog did not open /dev/log" >&2 && return 1; }
}
