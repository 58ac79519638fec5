# The policy as it is. From this folder: slurmlab compare old.yaml new.yaml --requests requests.txt
accounts: old.dump
partitions:
  - {name: main, groups: [node], conf: {MaxTime: "1-0", DefaultTime: 60, Default: YES}}
  - {name: quick, groups: [node], conf: {MaxTime: 30}}
conf:
  slurm: {AccountingStorageEnforce: "associations,limits,qos", JobSubmitPlugins: lua}
files:
  job_submit.lua: old.lua
