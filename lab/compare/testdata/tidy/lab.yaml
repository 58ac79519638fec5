# The lab of ../rich with no mutation, in other words and another order.
users: [cy, ben, ann]
unix_groups: {club: [ann]}
accounts: accounts.dump
compact: true
files: {/etc/slurm/job_submit.lua: job_submit.lua, prolog.sh: prolog.sh, banned: banned}
nodes:
  - {name: gpu, cpus: 8, memory: 16384M, gpus: {a100: 2}, conf: {weight: 10}}
  - {name: cpu, names: 'cpu[1-4]', cpus: 8, memory: 16G, features: [ib, fast], conf: {tmpdisk: 1000}}
partitions:
  - {name: short, conf: {Nodes: cpu1, MaxTime: "0:20:00", MinNodes: 1}}
  - {name: gpu, groups: [gpu], conf: {AllowGroups: club, AllowQOS: [long, normal], QoS: gpus, MaxTime: 20, PreemptMode: requeue, GraceTime: 60, MaxMemPerNode: 8000}}
  - name: main
    groups: [cpu]
    conf: {default: "yes", MaxTime: "10:00:00", DefaultTime: 30, MaxNodes: 2, MaxCPUsPerNode: 7, DefMemPerCPU: 1000, PriorityTier: 10,
      PriorityJobFactor: 5, TRESBillingWeights: CPU=1.0, OverTimeLimit: 5, DenyAccounts: guests, RootOnly: "NO"}
reservations:
  - {reservation: class, start: now, duration: 600, nodes: cpu2, users: "cy,ann"}
  - {ReservationName: maint, StartTime: now+2days, Duration: 120, Nodes: ALL, Users: root, Flags: MAINT}
conf:
  slurmdbd: {purgejobafter: 12month}
  cgroup: {AllowedRAMSpace: 100, ConstrainRAMSpace: "YES"}
  slurm:
    AccountingStorageEnforce: [qos, limits]
    JobSubmitPlugins: lua
    Licenses: [matlab:4, ansys:2]
    MaxJobCount: 5000
    MinJobAge: 300
    PreemptExemptTime: "00:10:00"
    PreemptMode: requeue
    PreemptType: preempt/qos
    PriorityCalcPeriod: 5
    PriorityFlags: no_fair_tree
    PriorityType: priority/multifactor
    PriorityWeightAge: 1000
    PriorityWeightFairShare: 10000
    PriorityWeightPartition: 100
    PriorityWeightQOS: 2000
    PrivateData: usage
    Prolog: /etc/slurm/prolog.sh
    SchedulerParameters: [bf_window=2880, bf_continue]
