compact: true
accounting: false
nodes: [{count: 1}]
