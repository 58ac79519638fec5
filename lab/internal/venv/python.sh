#!/bin/bash -p
# Stands for a virtual environment's python in the lab. It runs the host's interpreter with the host's loader and
# libraries, which need not match the lab's. No variable is set, so the programs that Python starts keep the lab's.
# slurmlab puts the values of $loader, $program, $first and $rest in place of the next line.
loader='' program='' first='' rest=''
exec "$loader" --library-path "$first:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$rest" --argv0 "$0" "$program" "$@"
