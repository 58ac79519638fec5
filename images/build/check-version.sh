#!/bin/sh
# Prints the image's Slurm version, if it is of the release that was asked for. "testing" takes any.
set -eu

found=$(cat /usr/share/slurmlab/slurm-version)
case $SLURM in
testing | "${found%.*}") ;;
*)
	echo "Slurm $SLURM was asked for, but Debian $SUITE has $found." >&2
	echo "Ask for \"testing\", or set SLURMLAB_MIRROR to a Debian snapshot that has $SLURM." >&2
	exit 1
	;;
esac
echo "$found"
