#!/bin/bash
# Keeps a lab's image in a file, for a CI system's cache. Others may read that, so it gets only what holds none of the user's files.
# OPTIONs are those of `slurmlab image build`.
#   image-cache.sh key [OPTION...]         prints a cache key
#   image-cache.sh fill FILE [OPTION...]   loads FILE if it exists, builds what is missing, and saves it if it did not
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

case ${1-} in
key)
	# The tag decides which image a lab gets, so a key that misses a change costs only time. The week brings in Debian's updates.
	hash=$({
		(cd "$root" && find images lab/internal/runtime/image -type f -print0 | LC_ALL=C sort -z | xargs -0 cat)
		for option in "${@:2}" "${SLURMLAB_SLURM-}" "${SLURMLAB_MIRROR-}"; do
			echo "$option"
			[[ ! -f $option ]] || cat -- "$option"
		done
	} | shasum -a 256)
	echo "slurmlab-image-$(uname -m)-$(date -u +%G-%V)-${hash:0:16}"
	;;
fill)
	file=${2:?name the file}
	[[ ! -e $file ]] || docker load --quiet --input "$file" || echo "${0##*/}: $file is damaged, and was not used" >&2
	image=$("$root/bin/slurmlab" image build --stock "${@:3}")
	[[ -e $file || -z $image ]] || docker save --output "$file" "$image"
	;;
*)
	echo "usage: $0 key [OPTION...] | fill FILE [OPTION...]" >&2
	exit 2
	;;
esac
