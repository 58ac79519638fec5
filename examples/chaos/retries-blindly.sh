#!/bin/bash
# The bug: it takes an sbatch that failed for one that did nothing.
. ./slurm.sh
until sbatch --job-name="$name" job.sh; do sleep 1; done
await
check
