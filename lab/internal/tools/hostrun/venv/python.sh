#!/bin/bash -p
# Stands for a virtual environment's python in the lab. It runs the host's interpreter with the host's loader and
# libraries, which need not match the lab's. No variable is set, so the programs that Python starts keep the lab's.
# slurmlab puts the values of $loader, $program, $first and $rest in place of the next line.
loader='' program='' first='' rest=''
libraries=$first:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$rest glibc=/usr/lib/slurmlab/glibc
# What the lab preloads, such as its clock, may need a newer glibc than the host's. The lab's then runs both.
if [[ -s /etc/ld.so.preload && -d $glibc ]] && ! "$loader" --library-path "$libraries" "$program" -V &>/dev/null; then
	loader=$glibc/python libraries=$glibc:$libraries
fi
exec "$loader" --library-path "$libraries" --argv0 "$0" "$program" "$@"
