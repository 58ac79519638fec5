# One container, so that each run starts quickly. Without "compact", failovers are tried too.
compact: true
nodes: [{count: 1}]
