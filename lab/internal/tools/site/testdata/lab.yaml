compact: true
accounts: accounts.dump
users: [ann, zed, bob]
unix_groups: {hpc: [ann]}
nodes: [{name: n, count: 1, max: 8, features: [ib]}, {name: g, max: 1, gpus: 2}]
conf: {slurm: {Licenses: 'matlab:10'}}
