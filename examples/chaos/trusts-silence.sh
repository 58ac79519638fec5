#!/bin/bash
# The bug: it takes an squeue that failed for a job that was lost.
. ./slurm.sh
submit
[[ -n $(squeue --noheader --states=all --name="$name") ]] || submit
await
check
