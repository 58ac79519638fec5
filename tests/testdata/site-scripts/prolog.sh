#!/bin/sh
set -e
PASS=0
logger -s -t harbour "job $SLURM_JOB_ID begins under $(/opt/slurm/bin/sinfo --version)"
exit $PASS
