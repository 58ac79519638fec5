#!/bin/bash
# No bug.
. ./slurm.sh
submit
await
check
