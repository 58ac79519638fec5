#!/bin/bash
# Records this folder's files, with the slurmlab on the PATH.
set -eu
cd "${0%/*}"
lab=$(mktemp)
trap 'rm "$lab"' EXIT
printf '%s\n' 'compact: true' 'nodes: [{count: 2, features: [x, y], gpus: {a100: 1}}]' >"$lab"
# shellcheck disable=SC2016 # for the inner shell
slurmlab run -f "$lab" -- bash -ec '
	submit() { sbatch -Q -D /tmp -o /dev/null "$@"; }
	submit -W -J "a|b,c" -C "x|y" --comment "d|e" -c2 --mem 1536M --gres gpu:a100:1 -t 90 --wrap "echo 1 | cat
srun sleep 2"
	submit -W -N2 --exclusive --wrap true
	submit -W -a 1-2 --wrap true
	until [[ $(sacct -nX -o State | grep -c COMPLETED) == 4 ]]; do sleep 1; done
	columns=JobName,State,ReqTRES,AllocTRES,User,Constraints,Account,Partition,QOS,Submit,Eligible,Start,End,Timelimit,Exclusive,JobID
	sacct -aXP -o ALL >all.txt
	SLURM_TIME_FORMAT=%s sacct -ap -o ALL >steps.txt
	sacct -aP --delimiter=, -o ALL >commas.txt
	SLURM_TIME_FORMAT="%F %T" sacct -aP --delimiter="^|^" -o "$columns" >long.txt'
