package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab"
)

func statusOf(nodes int) status {
	s := status{Containers: []lab.ContainerInfo{{Name: "login", Role: lab.RoleLogin, State: lab.ContainerRunning}}}
	for n := range nodes {
		name := fmt.Sprint("n", n+1)
		s.Containers = append(s.Containers, lab.ContainerInfo{Name: name, Role: lab.RoleNode, State: lab.ContainerRunning})
		s.Nodes = append(s.Nodes, nodeStatus{Name: name, States: []lab.NodeState{lab.NodeIdle}, CPUs: 4, MemoryMiB: 1024, Partitions: []string{"main"}})
	}
	return s
}

func linesOf(s status) (lines []string) {
	for _, row := range s.rows() {
		lines = append(lines, strings.TrimSpace(strings.Join(row, " ")))
	}
	return lines
}

func TestStatusOfALargeLabShowsWhatIsUnusual(t *testing.T) {
	s := statusOf(2000)
	s.Containers[7].Isolated = true
	s.Nodes[6].States, s.Nodes[6].Reason = []lab.NodeState{lab.NodeDown}, "Not responding"
	s.Nodes[1998].AllocatedCPUs, s.Nodes[1999].AllocatedCPUs = 1, 1
	assert.Equal(t, []string{
		"CONTAINER ROLE STATE",
		"login login running",
		"n[1-6,8-2000] (1999) node running",
		"n7 node running, isolated",
		"",
		"NODE STATE CPUS BUSY MEMORY GPUS PARTITIONS REASON",
		"n[1-6,8-1998] (1997) IDLE 0/4 1G 0 main",
		"n7 DOWN 0/4 1G 0 main Not responding",
		"n[1999-2000] (2) IDLE 1/4 1G 0 main",
	}, linesOf(s))

	for n := range s.Nodes {
		s.Nodes[n].AllocatedCPUs = n % 2
	}
	lines := linesOf(s)
	assert.Less(t, len(lines), 25, "every other node is busy")
	assert.Regexp(t, `^and \d+ more$`, lines[len(lines)-2])
}

func TestStatusOfASmallLabHasARowForEachHost(t *testing.T) {
	assert.Len(t, linesOf(statusOf(16)), 1+17+2+16)
}
