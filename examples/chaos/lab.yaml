# One container, so that a reset is quick. Without "compact", failovers are tried too.
compact: true
nodes: [{count: 1}]
