#!/bin/sh
# Stands where the site keeps a command, and runs the lab's own. It passes over copies of itself.
for folder in /usr/bin /usr/sbin /usr/local/bin; do
	program=$folder/${0##*/}
	[ ! -x "$program" ] || /usr/bin/cmp -s "$program" "$0" || exec "$program" "$@"
done
exit 127
