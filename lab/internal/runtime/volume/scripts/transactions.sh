# shellcheck shell=bash
# transactions: prints the changes to accounts and QOS since slurmdbd first listened. Those before are the image's or the site's.
set -e
since=$(date -r /var/lib/slurmlab/data/ready/slurmdbd +%FT%T)
SLURM_TIME_FORMAT=%s exec sacctmgr --noheader --parsable2 list transactions "start=$since" format=Time,Action,Info
