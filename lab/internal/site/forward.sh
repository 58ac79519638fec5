#!/bin/sh
# Stands where the site keeps a command, and runs the lab's own.
for folder in /usr/bin /usr/sbin /usr/local/bin; do
	[ ! -x "$folder/${0##*/}" ] || exec "$folder/${0##*/}" "$@"
done
exit 127
