#!/bin/sh
# Makes the reservations whose output is beside it. Run it as root in the lab of lab.yaml, then save the output of
# "scontrol show reservation", with and without --oneliner, and of "sacctmgr show qos -P". An older Slurm refuses some.
# shellcheck disable=SC2086 # several keys
make() { scontrol create "ReservationName=$1" "StartTime=$2" "Duration=$3" $4 ${5:+"$5"}; }
make maint 2099-06-01T06:00 120 'Nodes=ALL Users=root Flags=MAINT,IGNORE_JOBS'
make course now 3-00:00:00 'Nodes=n[1-3] Users=ann,zed Accounts=chem'
make talk 2099-01-01T09:00 60 'Nodes=n5 Users=zed' 'Comment=for zed, Users=bob'
make daily 08:00 60 'NodeCnt=1 Accounts=geo Flags=DAILY,REPLACE_DOWN PartitionName=main Features=ib MaxStartDelay=10'
make cores 2099-02-01 60 'Nodes=n[5-6] CoreCnt=4 Groups=hpc Flags=MAGNETIC,PURGE_COMP=30:00'
make lic now 600 'Licenses=matlab:3 Users=-bob Flags=ANY_NODES'
make float now+2hours 60 'Nodes=n8 Users=root Flags=TIME_FLOAT,OVERLAP'
make part 2099-03-01 60 'Nodes=ALL PartitionName=main QOS=high Flags=PART_NODES,OVERLAP'
make gpu 2099-04-01 60 'TRES=gres/gpu=1 Users=bob'
