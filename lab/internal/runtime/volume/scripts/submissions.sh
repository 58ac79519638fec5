# shellcheck shell=bash
# submissions: prints ID|SECONDS for each job that accounting has been told of since slurmdbd first listened.
set -eo pipefail
since=$(date -r /var/lib/slurmlab/data/ready/slurmdbd +%s)
SLURM_TIME_FORMAT=%s sacct --allusers --allocations --noheader --parsable2 --starttime="$(date -d "@$since" +%FT%T)" --format=JobID,Submit |
	while IFS='|' read -r id submitted; do
		((submitted < since)) || echo "${id%%[_+]*}|$submitted"
	done
