#!/bin/sh
# The host command of TestRunWaitsForJobsThatCanEnd. $1 is slurmlab.
set -e
sbatch -Q --hold --wrap true
sbatch -Q --dependency afterany:1 --wrap true
sbatch -Q --begin now+2days --wrap true
scontrol update nodename=node2 state=drain reason=test
sbatch -Q --nodes 2 --wrap true
sbatch -Q --nodelist node1 --wrap 'echo begin; until [ -e go ]; do sleep 0.1; done; sleep 2; echo end'
sbatch -Q --dependency afterok:5 --output /shared/second --wrap 'mkdir -p ~/results; echo 1 >~/results/one; echo second'
"$1" daemon stop slurmctld --name "$SLURMLAB_LAB"
touch go "$TMPDIR/log"
echo "$TMPDIR"
