# shellcheck shell=bash
# begin: keeps its input as the note on an unfinished change. The note lies outside what Reset replaces.
. /usr/lib/slurmlab/common.sh
cat >"$VOLUME/unfinished.new" && exec mv "$VOLUME/unfinished.new" "$VOLUME/unfinished"
