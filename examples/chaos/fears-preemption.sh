#!/bin/bash
# The bug: it takes a job that was preempted for one that has failed, though it will run again.
. ./slurm.sh
submit
until [[ $(accounted --duplicates --format=State) =~ COMPLETED|FAILED|PREEMPTED ]]; do sleep 0.5; done
[[ ${BASH_REMATCH[0]} == COMPLETED ]]
