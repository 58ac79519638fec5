# shellcheck shell=bash
# journal KIND HOST DETAIL: adds an event. Input, if there is any, is the spec of the launch that DETAIL names.
. /usr/lib/slurmlab/common.sh
[[ ! -s /dev/stdin ]] || cat >"$LAUNCHES/$3.json" || exit
# Images of layout 1 have the function under another name.
if declare -F journal >/dev/null; then journal "$@"; else record "$@"; fi
