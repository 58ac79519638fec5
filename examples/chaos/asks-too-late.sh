#!/bin/bash
# The bug: it expects the controller to remember a job that has ended.
. ./slurm.sh
submit
await
[[ $(retry squeue --noheader --states=all --name="$name" --format=%T) == COMPLETED ]]
