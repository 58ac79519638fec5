#!/bin/bash
# Turns the image's accounts into this lab's, before the controller starts. The plan appends the commands.
set -e
complaint=$'(^|\n) *(sacctmgr: error|Error)'

# for_line NUMBER ARGUMENT...: runs sacctmgr for one line of the dump.
for_line() {
	local said
	said=$(sacctmgr -i "${@:2}" 2>&1) || [[ $said == *'Nothing modified'* && ! $said =~ $complaint ]] || {
		printf 'line %s of the accounts dump cannot be loaded:\n%s\n' "$1" "$said"
		return 1
	}
}

# quietly COMMAND...: drops the tables that would bury an error.
quietly() { "$@" >/dev/null; }

