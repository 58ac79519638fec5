# The proposal: a job of the QOS normal gets 4 CPUs, not 6, and "short" means 30 minutes, not 10.
accounts: new.dump
partitions:
  - {name: main, groups: [node], conf: {MaxTime: "1-0", DefaultTime: 60, Default: YES}}
  - {name: quick, groups: [node], conf: {MaxTime: 30}}
conf:
  slurm: {AccountingStorageEnforce: "associations,limits,qos", JobSubmitPlugins: lua}
files:
  job_submit.lua: new.lua
