# shellcheck shell=bash
# write-file PATH MODE: writes its input to a file, and makes the folders above it. Only its owner can set a mode.
[[ $1 != ?*/* ]] || mkdir -p -- "${1%/*}" && cat >"$1" && { [[ ! -O $1 && $EUID != 0 ]] || chmod -- "$2" "$1"; }
