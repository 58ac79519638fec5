accounts: old.dump
conf:
  slurm:
    PriorityType: priority/multifactor
    PriorityWeightQOS: 10000
