#!/bin/sh
set -e
PASS=0
logger -s -t harbour "job $SLURM_JOB_ID begins under $(/opt/slurm/bin/sinfo --version)"
timeout 20 /usr/bin/sysctl -n kernel.ostype
exit $PASS
