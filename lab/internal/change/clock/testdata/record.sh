#!/bin/bash
# record.sh VERSION: writes the folder of that name beside this script, from a real lab. It needs slurmlab on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
name=record-clock-$$
slurmlab up --name "$name" --slurm "$1" -f <(
	cat <<-END
		clock: true
		nodes: [{name: node, count: 2}]
		partitions: [{name: main, groups: [node], conf: {OverTimeLimit: 7}}]
		conf:
		  slurm: {PriorityType: priority/multifactor, PriorityDecayHalfLife: 2-0, ResvOverRun: 3, AccountingStorageEnforce: limits}
	END
)
trap 'slurmlab down --name "$name"' EXIT
root() { slurmlab exec --name "$name" --user root --node controller -- "$@"; }

root timeout 60 bash -es <<-'END'
	sacctmgr -i modify account lab set GrpTRESMins=cpu=1000 MaxTRESMinsPerJob=cpu=600
	until scontrol show assoc_mgr flags=assoc | grep -q 'cpu=1000'; do sleep 0.1; done
	submit() { runuser -u alice -- sbatch "$@"; }
	submit -w node1 -c2 --mem=1536 --time=60 --signal=USR1@600 --wrap 'srun --time=20 lab-sleep 1d'
	submit -w node1 --mem=100 --time=90 --wrap 'lab-sleep 1d'
	submit --begin=2036-01-01T00:00:00 --deadline=2036-01-02T00:00:00 --time=120 --time-min=30 --wrap true
	submit --dependency=after:1+45 --time=1 --wrap true
	submit --hold --time=1 --wrap true
	scancel 5
	scontrol create reservation ReservationName=fixed StartTime=2036-02-01T00:00:00 Duration=60 Nodes=node2 Users=root
	scontrol create reservation ReservationName=floats StartTime=now+9days Duration=60 Nodes=node2 Users=root Flags=TIME_FLOAT
	until squeue --steps | grep -q ' 1\.0 '; do sleep 0.1; done
	sleep 6 # slurmctld saves its jobs within 5 s
END

mkdir -p "$1"
cd "$1"
columns() { printf -- '--Format=' && printf '%s:0|END,' "$@" | sed 's/,$//'; }
root scontrol show config | grep -E '^(Configuration|Priority|OverTime|Resv|Sched|State|AccountingStorageEnforce)' >config.txt
root scontrol --all show partition >partitions.txt
root scontrol show reservation >reservations.txt
root scontrol --all show node >nodes.txt
root scontrol show assoc_mgr flags=assoc,qos accounts=lab users=alice >limits.txt
root sdiag | sed '/^Remote Procedure/,$d' >sdiag.txt
root squeue --noheader --all --steps "$(columns StartTime TimeLimit)" >steps.txt
root squeue --noheader --all --states=all --sort=i "$(columns JobID State Reason BatchFlag BatchHost HetJobOffset NodeList \
	EligibleTime StartTime EndTime Deadline TimeLimit MinTime Dependency tres-alloc)" >jobs.txt
root cat /var/lib/slurmlab/data/controller/job_state >job_state
