# Each pair of angle quotes in this folder holds a value and its mutation. With a third part, a request must show the mutation.
compact: true
accounts: accounts.dump
users: [ann, ben, cy]
unix_groups: {club: [«ann|ben»]}
nodes:
  - {name: cpu, count: «4|3», cpus: «8|6», memory: «16G|12G», features: [«fast|slow», ib], conf: {Weight: «1|50», TmpDisk: «1000|10»}}
  - {name: gpu, count: 1, cpus: 8, memory: 16G, gpus: {«a100|h100»: «2|1»}, conf: {Weight: 10}}
partitions:
  - name: main
    groups: [cpu«|, gpu»]
    conf:
      Default: YES
      MaxTime: «600|300|shown»
      DefaultTime: «30|20|shown»
      MaxNodes: «2|1|shown»
      MaxCPUsPerNode: «7|5|shown»
      DefMemPerCPU: «1000|500|shown»
      PriorityTier: «10|5»
      PriorityJobFactor: «5|6»
      TRESBillingWeights: «CPU=1.0|CPU=2.0|shown»
      OverSubscribe: «NO|EXCLUSIVE»
      OverTimeLimit: «5|0»
      DenyAccounts: «guests|geo|shown»
      State: «UP|DOWN|shown»
  - name: gpu
    groups: [gpu]
    conf:
      AllowGroups: «club|ben|shown»
      AllowQos: «normal,long|normal|shown»
      QOS: «gpus|long»
      PreemptMode: «REQUEUE|CANCEL»
      GraceTime: «60|0»
      MaxMemPerNode: «8000|4000|shown»
      Hidden: «NO|YES»
reservations:
  - {ReservationName: «maint|outage», StartTime: «now+2days|now+3days», Duration: «120|60», Nodes: ALL, Users: root, Flags: «MAINT|IGNORE_JOBS»}
  - {ReservationName: class, StartTime: now, Duration: 600, Nodes: cpu«2|1», Users: "«ann,cy|ann»"}
conf:
  slurm:
    Include: policy.conf
    AccountingStorageEnforce: «associations,limits,qos|associations»
    JobSubmitPlugins: lua
    SchedulerParameters: «bf_continue,bf_window=2880|bf_continue,bf_window=1440»«|,defer»
    Prolog: «/etc/slurm/prolog.sh|/bin/true»
    MinJobAge: «300|600»
    PriorityCalcPeriod: «5|1»
    Licenses: «ansys:2,matlab:4|ansys:1,matlab:4»
  cgroup: {ConstrainRAMSpace: «yes|no», AllowedRAMSpace: «100|110»}
  slurmdbd: {PurgeJobAfter: «12month|1month»}
files:
  policy.conf: policy.conf
  job_submit.lua: job_submit.lua
  prolog.sh: prolog
  banned: banned
