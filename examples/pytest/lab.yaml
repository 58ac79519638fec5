# Small, so that it is quick. With no file the lab has two nodes and accounting.
compact: true
accounting: false
nodes:
  - count: 1
