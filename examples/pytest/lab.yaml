# Small, so that it is quick. Without this file the lab has two nodes and accounting.
accounting: false
nodes:
  - count: 1
