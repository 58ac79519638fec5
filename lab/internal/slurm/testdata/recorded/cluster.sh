#!/bin/bash
# Makes the one-container cluster whose answers the files beside this script hold.
# To record a Slurm version, in the lab folder and with a lab image of that version:
#
#   docker run -d --name rec --hostname node1 --init --entrypoint sleep IMAGE 600
#   docker exec -i rec bash <testdata/recorded/cluster.sh
#   go test -run Recorded . -record 'docker exec rec'
#   docker rm -f rec
set -eu

await() {
	for _ in $(seq 300); do
		if "$@" >/dev/null 2>&1; then return; fi
		sleep 0.1
	done
	echo "gave up waiting for: $*" >&2
	exit 1
}

configure() {
	mkdir -p /run/munge /run/mysqld /etc/munge /etc/slurm /tmp/state /tmp/spool/{gpu1,node1,node2} /shared
	chmod 1777 /shared
	id alice >/dev/null 2>&1 || useradd -m alice
	echo 127.0.0.1 gpu1 node1 node2 node3 cloud1 cloud2 >>/etc/hosts
	for minor in 0 1 2; do mknod /dev/tty$minor c 120 $minor; done
	cd /etc/slurm
	slurmd -V | grep -q ' 22\.' || echo CgroupPlugin=disabled >cgroup.conf
	cat >gres.conf <<-END
		NodeName=gpu1 Name=gpu Type=a100 File=/dev/tty[0-1]
		NodeName=gpu1 Name=gpu Type=t4 File=/dev/tty2
	END
	cat >slurmdbd.conf <<-END
		DbdHost=localhost
		SlurmUser=root
		StorageType=accounting_storage/mysql
		StorageUser=root
		LogFile=/tmp/slurmdbd.log
	END
	chmod 600 slurmdbd.conf
	cat >slurm.conf <<-END
		ClusterName=lab
		SlurmctldHost=node1(127.0.0.1)
		SlurmUser=root
		StateSaveLocation=/tmp/state
		SlurmctldLogFile=/tmp/slurmctld.log
		SlurmdSpoolDir=/tmp/spool/%n
		SlurmdPidFile=/tmp/%n.pid
		SlurmdLogFile=/tmp/%n.log
		SlurmdParameters=config_overrides
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_Core_Memory
		SchedulerParameters=batch_sched_delay=0,bf_interval=1
		DefMemPerCPU=100
		MinJobAge=3000
		GresTypes=gpu
		AccountingStorageType=accounting_storage/slurmdbd
		AccountingStorageHost=127.0.0.1
		AccountingStorageTRES=gres/gpu
		AccountingStoreFlags=job_comment
		SuspendProgram=/bin/true
		ResumeProgram=/bin/true
		NodeName=gpu1 Port=7001 CPUs=8 RealMemory=8192 Gres=gpu:a100:2,gpu:t4:1 Features=fast,big
		NodeName=node[1-3] Port=[7002-7004] CPUs=4 RealMemory=4096
		NodeName=cloud[1-2] Port=[7005-7006] State=CLOUD CPUs=2 RealMemory=1024 Gres=gpu:2
		PartitionName=main Nodes=gpu1,node[1-3] Default=YES
		PartitionName=short Nodes=gpu1 MaxTime=1-02:03:00 DefaultTime=10
		PartitionName=secret Nodes=node2 Hidden=YES
		PartitionName=elastic Nodes=cloud[1-2] SuspendTime=60
		PartitionName=empty State=DOWN
	END
	if slurmd -V | grep -q ' 22\.'; then echo PrivateData=cloud >>slurm.conf; fi
}

start_daemons() {
	(umask 077 && head -c 128 /dev/urandom >/tmp/munge.key)
	munged --force --key-file /tmp/munge.key
	mariadb-install-db --no-defaults --user=root --datadir=/tmp/db >/dev/null
	mariadbd --no-defaults --user=root --datadir=/tmp/db --socket=/run/mysqld/mysqld.sock --bind-address=127.0.0.1 \
		--character-set-server=utf8mb4 --skip-grant-tables --loose-innodb_snapshot_isolation=OFF >/tmp/db.log 2>&1 &
	await mariadb -e 'create database slurm_acct_db'
	slurmdbd
	await sacctmgr show cluster
	slurmctld
	await scontrol show config
	for node in gpu1 node1 node2; do slurmd -N $node; done
	sacctmgr -i add account physics
	sacctmgr -i add user alice account=physics
}

submit() { runuser -u alice -- sbatch "$@"; }
is() { [ "$(squeue -ha -t all -j "$1" -o %T | sort -u)" = "$2" ]; }
is_accounted() { [ "$(sacct -nXP -j "$1" -o state | sort -u)" = "$2" ]; }

# The jobs get the IDs 1 to 13, in this order.
run_jobs() {
	local odd=$'a b=c|d UserId=x\nJobId=9 größe\n\n 名 '
	cd /shared
	mkdir -m 777 "$odd" 'in%j' in10
	submit -J ok -A physics -w 'node[1-2]' --wrap 'srun -J step sleep 1'
	submit -J exit3 -w node1 -o '%x-%u-%5j-%N-%%-%J-%s-%n-%3t-%20j.txt' -e /shared/err.%A.%a --wrap 'exit 3'
	submit -J killed --wrap 'kill -9 $$'
	submit -J gpus -w gpu1 --gres=gpu:a100:1 --time 60 --wrap 'sleep 3000'
	submit -J cancelled -p secret --wrap 'sleep 3000'
	submit -J requeued --wrap 'sleep 3000'
	submit -J held -H --wrap true
	submit -J "$odd" --comment "$odd" -D "/shared/$odd" -o '%x.out' --wrap true
	submit -J None -D '/shared/in%j' --wrap true
	submit -J symbols -D '/shared/in%j' -o '%z-%4x' -e '/shared/a\%j-%j' --wrap true
	await is 1 COMPLETED
	await runuser -u alice -- srun -J interactive true
	submit -J sparse -H -a '1-100:3%2' --wrap true
	submit -J array -a 0-2 --wrap true
	for id in 4 5 6; do await is $id RUNNING; done
	scancel 5
	scontrol requeuehold 6
	await is 5 CANCELLED
	await is 6 PENDING
	await is 13 COMPLETED
	await is_accounted 13 COMPLETED
	await is_accounted 6 PENDING
}

configure
start_daemons </dev/null
run_jobs </dev/null
scontrol update node=node2 state=drain reason=$'bad disk State=IDLE\nNodeName=ghost [see log]'
scontrol update node=node2 comment='rack 4 CPUTot=99'
scontrol update node=node3 state=down reason=gone
