# shellcheck shell=bash
# copy-out PATH: writes a file or folder as a tar archive whose members begin with "item". PATH itself may be a link.
exec 8<&-
source=$(realpath -e -- "$1" 2>&1) || { echo "${source##*: }" >&2 && exit 1; }
if [[ -d $source ]]; then folder=$source name=. rename='s,^\.,item,S'; else folder=${source%/*}/ name=${source##*/} rename='s,.*,item,S'; fi
tar --create --format=posix --hard-dereference --no-unquote --warning=no-file-changed --transform="$rename" --directory="$folder" --add-file="$name"
# 1 is for a file that changed meanwhile, as a log does.
(($? <= 1))
