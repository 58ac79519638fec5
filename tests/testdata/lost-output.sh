#!/bin/sh
# The host command of TestRunExplainsFailures. $1 is a folder that is not shared.
ln -s "$1" out
sbatch -Q --wait --output out/result --wrap true
touch "$TMPDIR/left"
echo "$SLURMLAB_LAB $TMPDIR"
exit 3
