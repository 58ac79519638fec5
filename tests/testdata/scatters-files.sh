#!/bin/bash
# The host command of TestRunBringsFilesFromEveryHost. $1 is slurmlab.
set -e
export SLURMLAB_NAME=$SLURMLAB_LAB
# shellcheck disable=SC2016
write='for folder; do echo "$0" >"$folder/$0"; done'
srun -w own1 sh -c "$write" a /tmp /scratch /dev/shm /shared "$PWD"
srun -w own1 touch /dev/shm/sem.left
srun -w packed1 sh -c "$write" b /var/tmp /scratch
"$1" reset
srun -w own1 sh -c "$write" $'c [*\n' /tmp /shared
srun -w own1 truncate -s 2G /tmp/huge
srun -N2 -w own2,packed3 sh -c "$write" d /tmp
echo '{accounting: false, nodes: [{name: own, count: 1, scratch: 8M}, {name: packed, count: 2, per_container: 3, scratch: 8M}]}' >fewer.yaml
"$1" apply -f fewer.yaml >&2
"$1" node stop own1
sbatch -Q -w packed2 -J endless --wrap 'touch begun; sleep 3600'
until [[ -e begun ]]; do sleep 0.1; done
touch "$TMPDIR/log"
echo "$TMPDIR"
