#!/bin/bash
# The bug: it expects accounting to know of a job that has ended.
. ./slurm.sh
submit
await
cpus=$(accounted --format=AllocCPUS)
echo "the job had ${cpus:?} CPUs"
