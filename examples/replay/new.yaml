accounts: new.dump
conf:
  slurm:
    PriorityType: priority/multifactor
    PriorityWeightQOS: 10000
