# Everything by which one request could affect the next, or a decision be put off.
accounts: strict.dump
users: [alice, bob, carol]
nodes:
  - {name: cpu, count: 2}
  - {name: gpu, count: 1, max: 2, gpus: {a100: 2}, partition: gpu}
  - {name: big, cpus: 1000, memory: 1000G, partition: big}
partitions:
  - {name: main, groups: [cpu], conf: {MaxTime: 60, Default: YES}}
  - {name: every, conf: {Nodes: ALL}}
conf:
  slurm:
    AccountingStorageEnforce: safe,qos
    PriorityType: priority/multifactor
    SchedulerParameters: defer,batch_sched_delay=30,bf_interval=300
    PrologFlags: Contain
    Prolog: /bin/false
    JobSubmitPlugins: lua
files:
  job_submit.lua: strict.lua
